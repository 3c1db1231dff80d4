import { ArgumentError, DisposedError, OpenCLError, OutOfMemoryError, type PraterError } from '../errors';

const names = (first: number, list: string): [number, string][] =>
  list
    .trim()
    .split(/\s+/)
    .map((name, index) => [first - index, `CL_${name}`]);

const statusNames = new Map([
  ...names(
    -1,
    `DEVICE_NOT_FOUND DEVICE_NOT_AVAILABLE COMPILER_NOT_AVAILABLE MEM_OBJECT_ALLOCATION_FAILURE OUT_OF_RESOURCES
     OUT_OF_HOST_MEMORY PROFILING_INFO_NOT_AVAILABLE MEM_COPY_OVERLAP IMAGE_FORMAT_MISMATCH
     IMAGE_FORMAT_NOT_SUPPORTED BUILD_PROGRAM_FAILURE MAP_FAILURE MISALIGNED_SUB_BUFFER_OFFSET
     EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST COMPILE_PROGRAM_FAILURE LINKER_NOT_AVAILABLE LINK_PROGRAM_FAILURE
     DEVICE_PARTITION_FAILED KERNEL_ARG_INFO_NOT_AVAILABLE`,
  ),
  ...names(
    -30,
    `VALUE DEVICE_TYPE PLATFORM DEVICE CONTEXT QUEUE_PROPERTIES COMMAND_QUEUE HOST_PTR MEM_OBJECT
     IMAGE_FORMAT_DESCRIPTOR IMAGE_SIZE SAMPLER BINARY BUILD_OPTIONS PROGRAM PROGRAM_EXECUTABLE KERNEL_NAME
     KERNEL_DEFINITION KERNEL ARG_INDEX ARG_VALUE ARG_SIZE KERNEL_ARGS WORK_DIMENSION WORK_GROUP_SIZE WORK_ITEM_SIZE
     GLOBAL_OFFSET EVENT_WAIT_LIST EVENT OPERATION GL_OBJECT BUFFER_SIZE MIP_LEVEL GLOBAL_WORK_SIZE PROPERTY
     IMAGE_DESCRIPTOR COMPILER_OPTIONS LINKER_OPTIONS DEVICE_PARTITION_COUNT PIPE_SIZE DEVICE_QUEUE`.replace(
      /\w+/g,
      'INVALID_$&',
    ),
  ),
  ...names(-1000, 'INVALID_GL_SHAREGROUP_REFERENCE_KHR PLATFORM_NOT_FOUND_KHR'),
]);

const advice: Partial<Record<string, string>> = {
  CL_OUT_OF_RESOURCES:
    'The device ran out of resources, or a kernel went outside its buffers. Check custom kernels.',
  CL_INVALID_CONTEXT: 'Use only objects that were made in the same context.',
  CL_INVALID_WORK_GROUP_SIZE: "Choose a local size that divides the global size and fits the kernel's limit.",
  CL_INVALID_KERNEL_NAME: 'Check the name against the program source.',
  CL_DEVICE_NOT_AVAILABLE: 'Another process may hold the device. Choose another with PRATER_DEVICE.',
};

/** The error for a failed driver call or, with status 0, for a call that the addon refused. */
export function errorFor(what: string, status: number): PraterError {
  if (status === 0) {
    return what === 'released'
      ? new DisposedError('OpenCL object')
      : new ArgumentError(`Check the arguments: ${what}.`);
  }
  const name = statusNames.get(status) ?? `status ${status}`;
  if (name === 'CL_MEM_OBJECT_ALLOCATION_FAILURE' || name === 'CL_OUT_OF_HOST_MEMORY') {
    const remedy = what === 'clCreateContext' ? 'Release contexts' : 'Dispose of objects';
    return new OutOfMemoryError(`${what} failed with ${name}. ${remedy} that are no longer needed.`);
  }
  return new OpenCLError(
    what,
    name,
    advice[name] ?? "Check the call's arguments against the device's limits.",
  );
}
