#include "background.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace prater {

struct Background::Job {
  std::function<void()> work;
  napi_deferred deferred = nullptr;
  std::optional<Failure> failure;
};

struct Background::Lanes {
  std::mutex mutex;
  std::condition_variable changed;
  std::map<double, std::deque<Job*>> waiting;
  size_t unfinished = 0;
};

Background::Background(Napi::Env env, Describe describe)
    : env_(env), describe_(std::move(describe)), lanes_(std::make_shared<Lanes>()) {
  const napi_status status =
      napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "prater"), 0, 1, nullptr,
                                      nullptr, this, Settle, &settle_);
  if (status != napi_ok) throw Napi::Error::New(env);
  napi_unref_threadsafe_function(env, settle_);
}

Napi::Value Background::Run(double lane, std::function<void()> work) {
  auto job = std::make_unique<Job>();
  job->work = std::move(work);
  napi_value promise;
  if (napi_create_promise(env_, &job->deferred, &promise) != napi_ok) throw Napi::Error::New(env_);

  const std::lock_guard lock(lanes_->mutex);
  if (!lanes_->waiting.count(lane)) std::thread(Serve, lanes_, lane, settle_).detach();
  lanes_->waiting[lane].push_back(job.release());
  lanes_->unfinished++;
  lanes_->changed.notify_all();
  if (unsettled_++ == 0) napi_ref_threadsafe_function(env_, settle_);
  return Napi::Value(env_, promise);
}

void Background::Drain() {
  std::unique_lock lock(lanes_->mutex);
  // The wait without a time limit would tie the prebuilt addon to the libstdc++ of GCC 12.
  while (lanes_->unfinished > 0) lanes_->changed.wait_for(lock, std::chrono::hours(1));
}

void Background::Serve(std::shared_ptr<Lanes> lanes, double lane, napi_threadsafe_function settle) {
  std::unique_lock lock(lanes->mutex);
  auto& jobs = lanes->waiting[lane];
  while (lanes->changed.wait_for(lock, std::chrono::seconds(1), [&] { return !jobs.empty(); })) {
    Job* job = jobs.front();
    jobs.pop_front();
    lock.unlock();
    try {
      job->work();
    } catch (const Failure& failure) {
      job->failure = failure;
    } catch (const std::exception&) {
      job->failure = Failure{"A host allocation", CL_OUT_OF_HOST_MEMORY};
    }
    job->work = nullptr;
    if (napi_call_threadsafe_function(settle, job, napi_tsfn_nonblocking) != napi_ok) delete job;
    lock.lock();
    lanes->unfinished--;
    lanes->changed.notify_all();
  }
  lanes->waiting.erase(lane);
}

void Background::Settle(napi_env env, napi_value, void* context, void* data) {
  const std::unique_ptr<Job> job(static_cast<Job*>(data));
  if (!env) return;  // The environment is being torn down.
  auto* self = static_cast<Background*>(context);
  if (--self->unsettled_ == 0) napi_unref_threadsafe_function(env, self->settle_);
  if (!job->failure) {
    napi_resolve_deferred(env, job->deferred, Napi::Env(env).Undefined());
  } else if (napi_value error = self->describe_(*job->failure)) {
    napi_reject_deferred(env, job->deferred, error);
  }
}

}  // namespace prater
