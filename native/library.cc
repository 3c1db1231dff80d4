#include "library.h"

#include <dlfcn.h>
#include <node_api.h>

#include <cstdlib>
#include <string>

namespace prater {

Library cl;

namespace {

#ifdef __APPLE__
constexpr const char* kLibraryName = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
constexpr const char* kLibraryName = "libOpenCL.so.1";
#endif

bool Load() {
  // Some loaders cut this list short in place, which would hide devices from child processes.
  const char* variable = std::getenv("OCL_ICD_FILENAMES");
  const std::string drivers = variable ? variable : "";

  // A preloaded library, such as Oclgrind's, must win over the system's loader.
  void* library = RTLD_DEFAULT;
  if (!dlsym(library, "clGetPlatformIDs") && !(library = dlopen(kLibraryName, RTLD_NOW))) return false;
#define PRATER_RESOLVE(name) cl.name = reinterpret_cast<decltype(cl.name)>(dlsym(library, #name));
  PRATER_CL_FUNCTIONS(PRATER_RESOLVE)
#undef PRATER_RESOLVE
  if (!cl.clGetPlatformIDs) return false;

  SignalGuard guard;
  cl_uint count = 0;
  cl.clGetPlatformIDs(0, nullptr, &count);
  if (variable) setenv("OCL_ICD_FILENAMES", drivers.c_str(), 1);
  return true;
}

void* ModuleOf(void* address) {
  Dl_info info{};
  return dladdr(address, &info) ? info.dli_fbase : nullptr;
}

}  // namespace

bool LoadLibrary() {
  static const bool loaded = Load();
  return loaded;
}

SignalGuard::SignalGuard() {
  for (size_t signal = 1; signal < saved_.size(); signal++) sigaction(signal, nullptr, &saved_[signal]);
}

SignalGuard::~SignalGuard() {
  for (size_t signal = 1; signal < saved_.size(); signal++) {
    // OpenCL promises that integer division by zero does not trap, and CPU drivers keep that promise here.
    if (signal == SIGFPE) continue;
    struct sigaction current {};
    if (sigaction(signal, nullptr, &current) != 0 || current.sa_handler == saved_[signal].sa_handler)
      continue;
    // A change made by Node itself, on another thread, stands.
    void* owner = ModuleOf(reinterpret_cast<void*>(current.sa_handler));
    if (owner && owner != ModuleOf(reinterpret_cast<void*>(&napi_create_object))) {
      sigaction(signal, &saved_[signal], nullptr);
    }
  }
}

}  // namespace prater
