// Picks ViennaCL's device: one of OpenCL's if VIENNACL_WITH_OPENCL is defined, else the host's threads.
#pragma once

#include <omp.h>

#include <string>
#include <vector>
#include <viennacl/vector.hpp>
#include <viennacl/version.hpp>

// Returns the device's name.
inline std::string activate_device([[maybe_unused]] const std::string& kind) {
#ifdef VIENNACL_WITH_OPENCL
  const cl_device_type type = kind == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
  auto platforms = viennacl::ocl::get_platforms();
  for (size_t index = 0; index < platforms.size(); ++index) {
    cl_device_id device;
    if (clGetDeviceIDs(platforms[index].id(), type, 1, &device, nullptr) != CL_SUCCESS) continue;
    viennacl::ocl::set_context_platform_index(0, index);
    viennacl::ocl::setup_context(0, std::vector<cl_device_id>{device});
    return viennacl::ocl::current_device().name();
  }
  throw std::runtime_error("no OpenCL device of type " + kind);
#else
  return std::to_string(omp_get_max_threads()) + " OpenMP threads";
#endif
}

// Returns the text of the "about" line.
inline std::string select_device(const std::string& kind) {
  return "ViennaCL " + std::to_string(VIENNACL_MAJOR_VERSION) + "." + std::to_string(VIENNACL_MINOR_VERSION) +
         " on " + activate_device(kind);
}
