// Enqueues a command list, whose format src/opencl/command-list.ts describes, and orders and awaits commands.
#include <utility>

#include "binding.h"

namespace prater {
namespace {

enum Operation { kLaunch, kCopy, kFill };
enum Argument { kObject, kValue, kLocal };

class Words {
 public:
  Words(const double* begin, size_t count) : next_(begin), end_(begin + count) {}

  bool Done() const { return next_ == end_; }
  double Number() { return *Take(1); }
  size_t Size() { return ToSize(Number()); }
  const void* Data(size_t bytes) { return Take((bytes + sizeof(double) - 1) / sizeof(double)); }

 private:
  const double* Take(size_t count) {
    if (count > static_cast<size_t>(end_ - next_)) throw Misuse{"the command list ends inside a command"};
    return std::exchange(next_, next_ + count);
  }

  const double* next_;
  const double* end_;
};

// A kernel keeps its arguments, and most are the same from one launch to the next.
bool IsNew(KernelArguments& last, cl_uint index, Argument kind, size_t bytes, const void* data) {
  if (last.is_shared || index >= last.values.size()) return true;
  KernelArguments::Value value{kind, bytes, 0};
  const bool is_small = bytes <= sizeof(double);
  if (is_small) std::memcpy(&std::get<2>(value), data, sizeof(double));
  return std::exchange(last.values[index], value) != value || !is_small;
}

void SetArgument(const Handles& handles, cl_kernel kernel, KernelArguments& last, cl_uint index,
                 Words& words) {
  switch (words.Size()) {
    case kObject: {
      const double id = words.Number();
      const Object object = handles.Find(id);
      if (object.kind != Kind::kBuffer && object.kind != Kind::kQueue) throw Misuse{"a buffer was expected"};
      if (!IsNew(last, index, kObject, sizeof id, &id)) return;
      return CL_CALL(clSetKernelArg, kernel, index, sizeof object.pointer, &object.pointer);
    }
    case kValue: {
      const size_t bytes = words.Size();
      const void* data = words.Data(bytes);
      if (bytes == 0) throw Misuse{"a value of at least one byte was expected"};
      if (!IsNew(last, index, kValue, bytes, data)) return;
      return CL_CALL(clSetKernelArg, kernel, index, bytes, data);
    }
    case kLocal:
      last.Forget();
      return CL_CALL(clSetKernelArg, kernel, index, words.Size(), nullptr);
    default:
      throw Misuse{"the command list holds an unknown kind of argument"};
  }
}

void Launch(Handles& handles, cl_command_queue queue, Words& words, cl_event* event) {
  const double id = words.Number();
  const auto kernel = handles.Get<cl_kernel>(id);
  const size_t dimensions = words.Size();
  if (dimensions < 1 || dimensions > 3) throw Misuse{"a launch has 1, 2 or 3 dimensions"};
  size_t global[3], local[3], offset[3];
  bool has_offset = false;
  for (size_t d = 0; d < dimensions; d++) {
    global[d] = words.Size();
    local[d] = words.Size();
    offset[d] = words.Size();
    has_offset |= offset[d] != 0;
  }
  KernelArguments& last = handles.ArgumentsOf(id);
  try {
    for (size_t index = 0, count = words.Size(); index < count; index++)
      SetArgument(handles, kernel, last, index, words);
  } catch (...) {
    last.Forget();
    throw;
  }
  CL_CALL(clEnqueueNDRangeKernel, queue, kernel, dimensions, has_offset ? offset : nullptr, global,
          local[0] ? local : nullptr, 0, nullptr, event);
}

void Copy(const Handles& handles, cl_command_queue queue, Words& words, cl_event* event) {
  const auto source = handles.Get<cl_mem>(words.Number());
  const size_t from = words.Size();
  const auto target = handles.Get<cl_mem>(words.Number());
  const size_t to = words.Size();
  CL_CALL(clEnqueueCopyBuffer, queue, source, target, from, to, words.Size(), 0, nullptr, event);
}

void Fill(const Handles& handles, cl_command_queue queue, Words& words, cl_event* event) {
  const auto target = handles.Get<cl_mem>(words.Number());
  const size_t offset = words.Size();
  const size_t bytes = words.Size();
  const size_t period = words.Size();
  CL_CALL(clEnqueueFillBuffer, queue, target, words.Data(period), period, offset, bytes, 0, nullptr, event);
}

// Arguments 1 and 2 are a list's words and their count.
const double* WordsOf(const Call& call) {
  const Bytes list = call.View(1);
  if (call.Size(2) > list.size / sizeof(double) ||
      reinterpret_cast<uintptr_t>(list.data) % alignof(double) != 0) {
    throw Misuse{"a Float64Array of commands was expected"};
  }
  return reinterpret_cast<const double*>(list.data);
}

// submit(queue, words, count, times, wantsEvent): the event, if wanted, is the last command's.
Napi::Value Submit(const Call& call) {
  const double queue = call.Number(0);
  const double* words = WordsOf(call);
  const size_t count = call.Size(2);
  const bool wants_event = call.Flag(4);
  cl_event event = nullptr;
  for (size_t times = count > 0 ? call.Size(3) : 0; times > 0; times--)
    Enqueue(call.binding.handles, queue, words, count, wants_event && times == 1 ? &event : nullptr);
  return call.Own(event);
}

Napi::Value Join(const Call& call) {
  call.Get<cl_command_queue>(0);
  call.binding.relay.Report(call.Number(0));
  return {};
}

Napi::Value Marker(const Call& call) {
  cl_event event = nullptr;
  CL_CALL(clEnqueueMarkerWithWaitList, call.Get<cl_command_queue>(0), 0, nullptr, &event);
  return call.Own(event);
}

Napi::Value Barrier(const Call& call) {
  const auto events = call.List<cl_event>(1);
  CL_CALL(clEnqueueBarrierWithWaitList, call.Get<cl_command_queue>(0), events.size(),
          events.empty() ? nullptr : events.data(), nullptr);
  return {};
}

Napi::Value Flush(const Call& call) {
  CL_CALL(clFlush, call.Get<cl_command_queue>(0));
  return {};
}

Napi::Value Finish(const Call& call) {
  CL_CALL(clFinish, call.Get<cl_command_queue>(0));
  return {};
}

Napi::Value Wait(const Call& call) {
  const auto event = call.Get<cl_event>(0);
  CL_CALL(clWaitForEvents, 1, &event);
  return {};
}

Napi::Value WaitAsync(const Call& call) {
  return call.binding.background.Run(call.Size(1), [shared = Share(call.Get<cl_event>(0))] {
    const cl_event event = shared.get();
    CL_CALL(clWaitForEvents, 1, &event);
  });
}

}  // namespace

void Enqueue(Handles& handles, double queue_id, const double* list, size_t count, cl_event* event) {
  const auto queue = handles.Get<cl_command_queue>(queue_id);
  for (Words words(list, count); !words.Done();) {
    if (event && *event) CL_CALL(clReleaseEvent, std::exchange(*event, nullptr));
    switch (words.Size()) {
      case kLaunch:
        Launch(handles, queue, words, event);
        break;
      case kCopy:
        Copy(handles, queue, words, event);
        break;
      case kFill:
        Fill(handles, queue, words, event);
        break;
      default:
        throw Misuse{"the command list holds an unknown operation"};
    }
  }
}

// post(queue, words, count)
Napi::Value Post(const Call& call) {
  call.Get<cl_command_queue>(0);  // The relay's thread only reads the table of objects, as this does.
  call.binding.relay.Post(call.Number(0), WordsOf(call), call.Size(2));
  return {};
}

Functions CommandFunctions() {
  return {{"submit", Submit}, {"post", Post},       {"join", Join},
          {"marker", Marker}, {"barrier", Barrier}, {"flush", Flush},
          {"finish", Finish}, {"wait", Wait},       {"waitAsync", WaitAsync}};
}

}  // namespace prater
