// The clGet*Info family. Each returns the driver's bytes, which TypeScript decodes.
#include "binding.h"

namespace prater {
namespace {

template <class Function, class... Arguments>
Napi::Value Query(const Call& call, const char* name, Function function, Arguments... arguments) {
  size_t size = 0;
  Check(name, Require(name, function)(arguments..., 0, nullptr, &size));
  Napi::ArrayBuffer bytes = Napi::ArrayBuffer::New(call.env, size);
  if (size > 0) Check(name, function(arguments..., size, bytes.Data(), nullptr));
  return bytes;
}

#define CL_QUERY(name, ...) Query(call, #name, cl.name, __VA_ARGS__)

Napi::Value Info(const Call& call) {
  const cl_uint parameter = call.Size(1);
  switch (call.binding.handles.Find(call.Number(0)).kind) {
    case Kind::kPlatform:
      return CL_QUERY(clGetPlatformInfo, call.Get<cl_platform_id>(0), parameter);
    case Kind::kDevice:
      return CL_QUERY(clGetDeviceInfo, call.Get<cl_device_id>(0), parameter);
    case Kind::kContext:
      return CL_QUERY(clGetContextInfo, call.Get<cl_context>(0), parameter);
    case Kind::kQueue:
      return CL_QUERY(clGetCommandQueueInfo, call.Get<cl_command_queue>(0), parameter);
    case Kind::kBuffer:
      return CL_QUERY(clGetMemObjectInfo, call.Get<cl_mem>(0), parameter);
    case Kind::kKernel:
      return CL_QUERY(clGetKernelInfo, call.Get<cl_kernel>(0), parameter);
    case Kind::kEvent:
      return CL_QUERY(clGetEventInfo, call.Get<cl_event>(0), parameter);
    case Kind::kProgram:
      if (parameter == CL_PROGRAM_BINARIES) throw Misuse{"binaries have a call of their own"};
      return CL_QUERY(clGetProgramInfo, call.Get<cl_program>(0), parameter);
  }
  return {};
}

Napi::Value BuildInfo(const Call& call) {
  return CL_QUERY(clGetProgramBuildInfo, call.Get<cl_program>(0), call.Get<cl_device_id>(1), call.Size(2));
}

Napi::Value WorkGroupInfo(const Call& call) {
  return CL_QUERY(clGetKernelWorkGroupInfo, call.Get<cl_kernel>(0), call.Get<cl_device_id>(1), call.Size(2));
}

Napi::Value ArgumentInfo(const Call& call) {
  return CL_QUERY(clGetKernelArgInfo, call.Get<cl_kernel>(0), call.Size(1), call.Size(2));
}

Napi::Value ProfilingInfo(const Call& call) {
  return CL_QUERY(clGetEventProfilingInfo, call.Get<cl_event>(0), call.Size(1));
}

}  // namespace

Functions InfoFunctions() {
  return {{"info", Info},
          {"buildInfo", BuildInfo},
          {"workGroupInfo", WorkGroupInfo},
          {"argumentInfo", ArgumentInfo},
          {"profilingInfo", ProfilingInfo}};
}

}  // namespace prater
