/** The base of every error that Prater raises. */
export class PraterError extends Error {
  override name = 'PraterError';
}

/** An argument or option has the wrong kind or value. */
export class ArgumentError extends PraterError {
  override name = 'ArgumentError';
}

/** The driver refused a call. */
export class OpenCLError extends PraterError {
  override name = 'OpenCLError';

  constructor(
    /** The OpenCL function, such as `clCreateBuffer`. */
    readonly call: string,
    /** The status name, such as `CL_INVALID_VALUE`. */
    readonly status: string,
    advice: string,
  ) {
    super(`${call} failed with ${status}. ${advice}`);
  }
}

/** An OpenCL program did not compile. */
export class BuildError extends PraterError {
  override name = 'BuildError';

  constructor(
    /** The compiler's output. */
    readonly log: string,
    /** The build options. */
    readonly options: string,
    /** The device's name. */
    readonly device: string,
    /** The text that was compiled. */
    readonly source: string,
    /** The file that the source was saved to. */
    readonly sourcePath: string,
  ) {
    super(
      `A program failed to build for ${device} with options "${options}". ` +
        `Correct the options or the source, which is saved at ${sourcePath}.\n${log}`,
    );
  }
}

/** No OpenCL device matches the request. */
export class NoDeviceError extends PraterError {
  override name = 'NoDeviceError';
}

/** A context was configured or used in a way that its state does not allow. */
export class ContextError extends PraterError {
  override name = 'ContextError';
}

/** The operands of one operation live in different contexts. */
export class ContextMismatchError extends PraterError {
  override name = 'ContextMismatchError';

  constructor(expected: number, actual: number) {
    super(
      `One operand is in context ${expected} and another in context ${actual}. Copy it over with .to(${expected}).`,
    );
  }
}

/** Lengths, shapes or indices do not fit. */
export class ShapeError extends PraterError {
  override name = 'ShapeError';
}

/** An element type is unknown, or does not fit the operation or the device. */
export class DTypeError extends PraterError {
  override name = 'DTypeError';
}

/** An object was used after it was disposed, or after its context was released. */
export class DisposedError extends PraterError {
  override name = 'DisposedError';

  constructor(what: string) {
    super(`This ${what} has been disposed. Dispose it only after its last use.`);
  }
}

/** The device, or the context's `memoryLimit`, has no room for a request. */
export class OutOfMemoryError extends PraterError {
  override name = 'OutOfMemoryError';
}

/** The device, or Prater, lacks a feature. */
export class UnsupportedError extends PraterError {
  override name = 'UnsupportedError';
}

/** A file could not be opened, read or written. */
export class FileError extends PraterError {
  override name = 'FileError';

  constructor(
    /** The path. */
    readonly file: string,
    /** The system's name for the failure, such as `ENOENT`. */
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** A file or an expression is malformed. */
export class ParseError extends PraterError {
  override name = 'ParseError';

  constructor(
    /** The path, or a description of the input. */
    readonly file: string,
    /** The line, counted from 1. */
    readonly line: number,
    cause: string,
  ) {
    super(`${file}:${line}: ${cause}`);
  }
}

/** A factorization or preconditioner met a pivot that it cannot use. */
export class SingularMatrixError extends PraterError {
  override name = 'SingularMatrixError';
}

/** An iteration ended without a verified answer. */
export class ConvergenceError<Result = unknown> extends PraterError {
  override name = 'ConvergenceError';

  constructor(
    message: string,
    /** The best finite iterate, and how the iteration went. */
    readonly result: Result,
  ) {
    super(message);
  }
}
