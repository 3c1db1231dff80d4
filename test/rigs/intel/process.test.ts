// Intel's runtime has signal handlers and threads of its own.
import '../../context/process.test';
