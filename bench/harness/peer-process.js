const { spawnSync } = require('node:child_process');

// A copy made before any OpenCL call: some loaders cut OCL_ICD_FILENAMES in the process that loads them.
const environment = { ...process.env };
// These would hold OpenBLAS below its best kernels.
delete environment.OPENBLAS_CORETYPE;
delete environment.OPENBLAS_L2_SIZE;

function describeFailure({ error, signal, status, stderr }, peer, timeout) {
  if (error?.code === 'ENOENT') return `${peer.command[0]} is missing; ${peer.ifMissing}`;
  if (error?.code === 'ETIMEDOUT') return `stopped after ${timeout} s`;
  if (error) return error.message;
  if (signal) return `killed by ${signal}`;
  if (status !== 0) return stderr.trim().split('\n').at(-1) || `exit status ${status}`;
  return undefined;
}

/** Runs a peer to its end. Gives the JSON lines that it printed, and the reason if it then failed. */
function runPeer(peer, settings, timeout) {
  const [program, ...leading] = peer.command;
  const pairs = Object.entries(settings).map(([key, value]) => `${key}=${value}`);
  const child = spawnSync(program, [...leading, ...pairs], {
    env: environment,
    encoding: 'utf8',
    timeout: Math.ceil(timeout * 1000),
    killSignal: 'SIGKILL',
  });
  // Libraries and drivers print to standard output too.
  const lines = (child.stdout ?? '').match(/^\{".*\}$/gm) ?? [];
  return { lines: lines.map((line) => JSON.parse(line)), failure: describeFailure(child, peer, timeout) };
}

module.exports = { runPeer };
