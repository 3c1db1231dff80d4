// The few calls of MPI that Prater needs, none of which blocks once MPI has started. src/distributed/mpi.ts has their
// types. A request owns its buffers, so JavaScript cannot free them under MPI. A failed call ends the job, as is MPI's
// default.
#include <mpi.h>
#include <napi.h>

#include <chrono>
#include <climits>
#include <thread>
#include <unordered_map>
#include <vector>

namespace prater {
namespace {

using Call = Napi::CallbackInfo;

struct Request {
  MPI_Request handle = MPI_REQUEST_NULL;
  std::vector<char> outgoing;
  std::vector<int> counts, offsets;
  Napi::Reference<Napi::ArrayBuffer> incoming;
};

// Their elements stay in place as they grow, which MPI relies on.
struct State {
  std::unordered_map<int64_t, MPI_Comm> communicators;
  std::unordered_map<int64_t, Request> requests;
  int64_t next_id = 0;
};

State& StateOf(const Call& call) { return *call.Env().GetInstanceData<State>(); }

int64_t Integer(const Call& call, size_t i) { return call[i].As<Napi::Number>().Int64Value(); }

template <class Table>
auto& Find(const Call& call, Table& table) {
  const auto entry = table.find(Integer(call, 0));
  if (entry == table.end()) throw Napi::RangeError::New(call.Env(), "unknown communicator or request");
  return entry->second;
}

MPI_Comm& Communicator(const Call& call) { return Find(call, StateOf(call).communicators); }

int Count(const Call& call, size_t bytes) {
  if (bytes > INT_MAX) throw Napi::RangeError::New(call.Env(), "a message must be under 2 GiB");
  return static_cast<int>(bytes);
}

std::vector<char> CopyOf(const Call& call, size_t i) {
  const auto bytes = call[i].As<Napi::Uint8Array>();
  return {bytes.Data(), bytes.Data() + Count(call, bytes.ByteLength())};
}

// Makes a request with room for what it receives, lets `post` start it, and gives its ID.
template <class Post>
Napi::Value Start(const Call& call, std::vector<char> outgoing, size_t incoming_bytes, Post post) {
  auto incoming = Napi::ArrayBuffer::New(call.Env(), Count(call, incoming_bytes));
  State& state = StateOf(call);
  const int64_t id = state.next_id++;
  Request& request = state.requests[id];
  request.outgoing = std::move(outgoing);
  request.incoming = Napi::Persistent(incoming);
  post(request, incoming.Data());
  return Napi::Number::New(call.Env(), id);
}

Napi::Value Pair(Napi::Env env, Napi::Value request, int64_t number) {
  auto pair = Napi::Array::New(env, 2);
  pair[0u] = request;
  pair[1u] = Napi::Number::New(env, number);
  return pair;
}

Napi::Value Initialize(const Call& call) {
  int provided, rank, size, local_rank, local_size;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm machine;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_size(machine, &local_size);
  MPI_Comm_free(&machine);

  auto place = Napi::Object::New(call.Env());
  place["rank"] = rank;
  place["size"] = size;
  place["localRank"] = local_rank;
  place["localSize"] = local_size;
  return place;
}

void Finalize(const Call&) { MPI_Finalize(); }

Napi::Value Duplicate(const Call& call) {
  State& state = StateOf(call);
  const int64_t id = state.next_id++;
  const auto post = [&](Request& request, void*) {
    MPI_Comm_idup(MPI_COMM_WORLD, &state.communicators[id], &request.handle);
  };
  return Pair(call.Env(), Start(call, {}, 0, post), id);
}

void Free(const Call& call) {
  MPI_Comm_free(&Communicator(call));
  StateOf(call).communicators.erase(Integer(call, 0));
}

Napi::Value Send(const Call& call) {
  const MPI_Comm communicator = Communicator(call);
  const int to = Integer(call, 1), tag = Integer(call, 2);
  return Start(call, CopyOf(call, 3), 0, [&](Request& request, void*) {
    MPI_Isend(request.outgoing.data(), request.outgoing.size(), MPI_BYTE, to, tag, communicator,
              &request.handle);
  });
}

Napi::Value Receive(const Call& call) {
  int has_come, bytes;
  MPI_Message message;
  MPI_Status status;
  MPI_Improbe(Integer(call, 1), MPI_ANY_TAG, Communicator(call), &has_come, &message, &status);
  if (!has_come) return call.Env().Undefined();
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  const auto post = [&](Request& request, void* incoming) {
    MPI_Imrecv(incoming, bytes, MPI_BYTE, &message, &request.handle);
  };
  return Pair(call.Env(), Start(call, {}, bytes, post), status.MPI_TAG);
}

Napi::Value Sum(const Call& call) {
  const MPI_Comm communicator = Communicator(call);
  std::vector<char> terms = CopyOf(call, 1);
  const size_t bytes = terms.size();
  return Start(call, std::move(terms), bytes, [&](Request& request, void* totals) {
    MPI_Iallreduce(request.outgoing.data(), totals, bytes / sizeof(double), MPI_DOUBLE, MPI_SUM, communicator,
                   &request.handle);
  });
}

Napi::Value Gather(const Call& call) {
  const MPI_Comm communicator = Communicator(call);
  const auto sizes = call[2].As<Napi::Int32Array>();
  std::vector<int> counts(sizes.Data(), sizes.Data() + sizes.ElementLength()), offsets;
  size_t total = 0;
  for (const int count : counts) {
    offsets.push_back(Count(call, total));
    total += count;
  }
  return Start(call, CopyOf(call, 1), total, [&](Request& request, void* all) {
    request.counts = std::move(counts);
    request.offsets = std::move(offsets);
    MPI_Iallgatherv(request.outgoing.data(), request.outgoing.size(), MPI_BYTE, all, request.counts.data(),
                    request.offsets.data(), MPI_BYTE, communicator, &request.handle);
  });
}

Napi::Value Test(const Call& call) {
  Request& request = Find(call, StateOf(call).requests);
  int is_done;
  MPI_Test(&request.handle, &is_done, MPI_STATUS_IGNORE);
  if (!is_done) return call.Env().Undefined();
  const Napi::ArrayBuffer incoming = request.incoming.Value();
  StateOf(call).requests.erase(Integer(call, 0));
  return incoming;
}

void Rest(const Call& call) {
  const std::chrono::microseconds time(Integer(call, 0));
  if (time.count() > 0) std::this_thread::sleep_for(time);
  else std::this_thread::yield();
}

Napi::Object Init(Napi::Env env, Napi::Object exports) {
  env.SetInstanceData(new State);
  exports["initialize"] = Napi::Function::New<Initialize>(env);
  exports["finalize"] = Napi::Function::New<Finalize>(env);
  exports["duplicate"] = Napi::Function::New<Duplicate>(env);
  exports["free"] = Napi::Function::New<Free>(env);
  exports["send"] = Napi::Function::New<Send>(env);
  exports["receive"] = Napi::Function::New<Receive>(env);
  exports["sum"] = Napi::Function::New<Sum>(env);
  exports["gather"] = Napi::Function::New<Gather>(env);
  exports["test"] = Napi::Function::New<Test>(env);
  exports["rest"] = Napi::Function::New<Rest>(env);
  return exports;
}

}  // namespace

NODE_API_MODULE(prater_mpi, Init)

}  // namespace prater
