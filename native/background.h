// Runs blocking driver calls on threads of its own, and settles a promise for each.
#pragma once

#include <napi.h>

#include <functional>
#include <memory>

#include "library.h"

namespace prater {

class Background {
 public:
  using Describe = std::function<napi_value(Failure)>;

  Background(Napi::Env env, Describe describe);

  // Jobs of one lane run in turn, so that a queue needs one thread however many promises wait on it.
  Napi::Value Run(double lane, std::function<void()> work);

  // Returns when no job is left.
  void Drain();

 private:
  struct Job;
  struct Lanes;

  static void Serve(std::shared_ptr<Lanes> lanes, double lane, napi_threadsafe_function settle);
  static void Settle(napi_env env, napi_value, void* self, void* job);

  Napi::Env env_;
  Describe describe_;
  std::shared_ptr<Lanes> lanes_;
  napi_threadsafe_function settle_ = nullptr;
  size_t unsettled_ = 0;
};

}  // namespace prater
