// The contexts suite in plain OpenCL calls: what the driver itself costs.
#include <CL/cl.h>

#include <numeric>

#include "protocol.hpp"

namespace {

const char* kSource = R"(
  kernel void add(global double* z, global const double* x, global const double* y, long count) {
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) z[i] = x[i] + y[i];
  }
  kernel void axpy(global double* y, double alpha, global const double* x, long count) {
    for (long i = get_global_id(0); i < count; i += get_global_size(0)) y[i] += alpha * x[i];
  })";

void check(cl_int status) {
  if (status != CL_SUCCESS) throw std::runtime_error("OpenCL status " + std::to_string(status));
}

cl_device_id find_device(cl_device_type type) {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  check(clGetPlatformIDs(std::size(platforms), platforms, &count));
  for (cl_uint index = 0; index < count; index++) {
    cl_device_id device;
    if (clGetDeviceIDs(platforms[index], type, 1, &device, nullptr) == CL_SUCCESS) return device;
  }
  throw std::runtime_error("no OpenCL device of that type");
}

template <typename... Values>
void set_arguments(cl_kernel kernel, const Values&... values) {
  cl_uint index = 0;
  (check(clSetKernelArg(kernel, index++, sizeof values, &values)), ...);
}

class Peer {
 public:
  explicit Peer(const Settings& settings) : settings_(settings) {}

  std::string device_name() const {
    char name[256] = "";
    check(clGetDeviceInfo(device_, CL_DEVICE_NAME, sizeof name, name, nullptr));
    return name;
  }

  // Like Prater, it sets the arguments for every launch and uses one work-group.
  Line queue(const std::string& task) {
    const cl_program program = clCreateProgramWithSource(context_, 1, &kSource, nullptr, nullptr);
    check(clBuildProgram(program, 1, &device_, "", nullptr, nullptr));
    const cl_kernel kernel = clCreateKernel(program, task == "add" ? "add" : "axpy", nullptr);
    const size_t items = is_gpu_ ? 256 : 1;
    const int batch = settings_.number("batch");
    const bool is_sum = task == "add";
    std::vector<double> host(length_), queuing;
    std::iota(host.begin(), host.end(), 0.0);
    write(x_, host.data());

    const auto run = [&] {
      clear(y_);
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < batch; i++) {
        if (is_sum)
          set_arguments(kernel, y_, x_, x_, length_);
        else
          set_arguments(kernel, y_, 2.0, x_, length_);
        check(clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr));
      }
      queuing.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      check(clFinish(queue_));
    };
    const double completed = time(run);
    read(y_, host.data());
    return result(host.data()).set("seconds", median(queuing) / batch).set("completed", completed / batch);
  }

  Line transfer(const std::string& task) {
    const bool is_pinned = task.find("pinned") != std::string::npos, is_upload = task.find("upload") == 0;
    std::vector<double> ordinary(is_pinned ? 0 : length_);
    double* host = is_pinned ? pinned() : ordinary.data();
    std::iota(host, host + length_, 0.0);
    clear(x_);
    if (!is_upload) {
      write(x_, host);
      std::fill_n(host, length_, 0.0);
    }
    const double seconds = time([&] { is_upload ? write(x_, host) : read(x_, host); });
    if (is_upload) read(x_, host);
    return result(host).set("seconds", seconds);
  }

 private:
  template <typename Run>
  double time(Run run) const {
    run();
    return median_seconds(settings_.number("seconds"), run);
  }

  cl_mem buffer(cl_mem_flags flags) const {
    return clCreateBuffer(context_, flags, bytes_, nullptr, nullptr);
  }

  double* pinned() {
    cl_int status;
    void* memory = clEnqueueMapBuffer(queue_, buffer(CL_MEM_ALLOC_HOST_PTR), CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, bytes_, 0, nullptr, nullptr, &status);
    check(status);
    return static_cast<double*>(memory);
  }

  void clear(cl_mem target) {
    const double zero = 0;
    check(clEnqueueFillBuffer(queue_, target, &zero, sizeof zero, 0, bytes_, 0, nullptr, nullptr));
  }

  void write(cl_mem target, const double* host) {
    check(clEnqueueWriteBuffer(queue_, target, CL_TRUE, 0, bytes_, host, 0, nullptr, nullptr));
    check(clFinish(queue_));
  }

  void read(cl_mem source, double* host) {
    check(clEnqueueReadBuffer(queue_, source, CL_TRUE, 0, bytes_, host, 0, nullptr, nullptr));
  }

  Line result(const double* values) const {
    std::vector<double> samples(settings_.number("samples"));
    for (size_t k = 0; k < samples.size(); k++) samples[k] = values[k * (length_ - 1) / (samples.size() - 1)];
    return Line().set("output", settings_.write(samples));
  }

  const Settings& settings_;
  const bool is_gpu_ = settings_.text("device") == "gpu";
  const cl_long length_ = settings_.number("length");
  const size_t bytes_ = length_ * sizeof(double);
  const cl_device_id device_ = find_device(is_gpu_ ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
  const cl_context context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
  const cl_command_queue queue_ = clCreateCommandQueue(context_, device_, 0, nullptr);
  const cl_mem x_ = buffer(CL_MEM_READ_WRITE), y_ = buffer(CL_MEM_READ_WRITE);
};

}  // namespace

int main(int argc, char** argv) try {
  const Settings settings(argc, argv);
  Peer peer(settings);
  Line().set("about", "C++ and OpenCL on " + peer.device_name()).print();
  for (const std::string& task : settings.list("tasks"))
    (settings.text("kind") == "queue" ? peer.queue(task) : peer.transfer(task)).set("task", task).print();
} catch (const std::exception& error) {
  std::cerr << error.what() << std::endl;
  return 1;
}
