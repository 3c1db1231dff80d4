// Copies between the host and buffers, and pinned host memory.
#include <algorithm>
#include <future>

#include "binding.h"

namespace prater {

// Mapped memory behind an ArrayBuffer. It outlives every transfer that uses it.
struct PinnedRegion {
  std::shared_ptr<_cl_command_queue> queue;
  std::shared_ptr<_cl_mem> buffer;
  Bytes bytes{};
  std::map<cl_command_queue, std::shared_ptr<_cl_event>> last_transfers;

  ~PinnedRegion() {
    for (const auto& [user, transfer] : last_transfers) {
      const cl_event event = transfer.get();
      cl.clWaitForEvents(1, &event);
    }
    if (!bytes.data) return;
    cl.clEnqueueUnmapMemObject(queue.get(), buffer.get(), bytes.data, 0, nullptr, nullptr);
    cl.clFinish(queue.get());
  }
};

namespace {

Napi::Value AllocatePinned(const Call& call) {
  auto region = std::make_shared<PinnedRegion>();
  const size_t size = call.Size(2);
  region->queue = Share(call.Get<cl_command_queue>(1));
  region->buffer = {CL_CREATE(clCreateBuffer, call.Get<cl_context>(0), CL_MEM_ALLOC_HOST_PTR, size, nullptr),
                    cl.clReleaseMemObject};
  void* data = CL_CREATE(clEnqueueMapBuffer, region->queue.get(), region->buffer.get(), CL_TRUE,
                         CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, nullptr, nullptr);
  region->bytes = {static_cast<uint8_t*>(data), size};

  auto& regions = call.binding.pinned;
  for (auto entry = regions.begin(); entry != regions.end();) {
    entry = entry->second.expired() ? regions.erase(entry) : std::next(entry);
  }
  regions[region->bytes.data] = region;
  return Napi::ArrayBuffer::New(call.env, data, size, [region](Napi::Env, void*) {});
}

// The garbage collector may free any other memory under a transfer that does not block.
std::shared_ptr<PinnedRegion> RegionHolding(const Binding& binding, Bytes bytes) {
  const auto entry = binding.pinned.lower_bound(bytes.data);
  const auto region = entry == binding.pinned.end() ? nullptr : entry->second.lock();
  if (region && bytes.data + bytes.size <= region->bytes.data + region->bytes.size) return region;
  throw Misuse{"a transfer that does not block needs pinned memory"};
}

// (queue, buffer, offset, data, blocking) -> event
template <class Function>
Napi::Value Transfer(const Call& call, const char* name, Function enqueue) {
  const auto queue = call.Get<cl_command_queue>(0);
  const Bytes host = call.View(3);
  const auto region = call.Flag(4) ? nullptr : RegionHolding(call.binding, host);
  cl_event event = nullptr;
  Check(name,
        enqueue(queue, call.Get<cl_mem>(1), !region, call.Size(2), host.size, host.data, 0, nullptr, &event));
  if (region) region->last_transfers[queue] = Share(event);
  return call.Own(event);
}

Napi::Value Read(const Call& call) { return Transfer(call, "clEnqueueReadBuffer", cl.clEnqueueReadBuffer); }

Napi::Value Write(const Call& call) {
  return Transfer(call, "clEnqueueWriteBuffer", cl.clEnqueueWriteBuffer);
}

// copyBytes(target, source, threads): one thread cannot fill a PCIe link.
Napi::Value CopyBytes(const Call& call) {
  const Bytes target = call.View(0), source = call.View(1);
  if (target.size != source.size) throw Misuse{"two arrays of one size were expected"};
  const size_t threads = std::clamp<size_t>(call.Size(2), 1, 64);
  const auto copy_share = [=](size_t thread) {
    const size_t begin = source.size * thread / threads, end = source.size * (thread + 1) / threads;
    if (end > begin) std::memmove(target.data + begin, source.data + begin, end - begin);
  };
  std::vector<std::future<void>> others;
  for (size_t thread = 1; thread < threads; thread++)
    others.push_back(std::async(std::launch::async, copy_share, thread));
  copy_share(0);
  return {};
}

}  // namespace

Functions TransferFunctions() {
  return {{"allocatePinned", AllocatePinned}, {"read", Read}, {"write", Write}, {"copyBytes", CopyBytes}};
}

}  // namespace prater
