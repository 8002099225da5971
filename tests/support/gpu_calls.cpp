#include "tests/support/gpu_calls.hpp"

#include <array>
#include <mutex>
#include <string_view>
#include <utility>

#ifdef HAVE_CUDA
#include "cuda/check.hpp"
#endif

namespace test::gpu_calls {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 5> kCreateAndRelease{{
    {"cudaMallocPitch", "cudaFree"},
    {"cudaHostRegister", "cudaHostUnregister"},
    {"cudaStreamCreateWithFlags", "cudaStreamDestroy"},
    {"cudaEventCreateWithFlags", "cudaEventDestroy"},
    {"cuModuleLoadData", "cuModuleUnload"},
}};

struct State {
  std::map<std::pair<std::string_view, int>, int> visits;
  std::string doomed_call;
  int doomed_place = -1;
  int doomed_visit = 0;
  Failure kind = Failure::passing;
  std::map<std::string_view, int> failures;
  bool refuses_pinning = false;
  int refused_pinnings = 0;
};

std::mutex mutex;
State state;

/// A call that was made to fail created nothing, but a release goes ahead all the same.
int live(const char* create, const char* release) {
  const int made = count(create) - count(release);
  const std::scoped_lock lock(mutex);
  const int refused = std::string_view(create) == "cudaHostRegister" ? state.refused_pinnings : 0;
  return made - refused - (state.failures.contains(create) ? state.failures.at(create) : 0);
}

}  // namespace

void install() {
#ifdef HAVE_CUDA
  cudafilters::cuda::fault_hook = [](const cudafilters::cuda::CallSite& site) {
    return intercept(site.call, static_cast<int>(site.where.line()));
  };
#endif
}

bool intercept(const char* call, int place) {
  const std::scoped_lock lock(mutex);
  const int visit = state.visits[{call, place}]++;
  const bool fails =
      (place == state.doomed_place && visit == state.doomed_visit && state.doomed_call == call) ||
      (state.kind == Failure::lasting && !state.failures.empty());
  if (fails) {
    ++state.failures[call];
  }
  return fails;
}

void reset() {
  const std::scoped_lock lock(mutex);
  state = {};
}

int count(const std::string& call) {
  const std::scoped_lock lock(mutex);
  int total = 0;
  for (const auto& [site, visits] : state.visits) {
    total += site.first == call ? visits : 0;
  }
  return total;
}

std::map<std::string, int> sites() {
  const std::scoped_lock lock(mutex);
  std::map<std::string, int> named;
  for (const auto& [site, visits] : state.visits) {
    named[std::string(site.first) + ":" + std::to_string(site.second)] = visits;
  }
  return named;
}

void fail(const std::string& site, int visit, Failure kind) {
  const std::scoped_lock lock(mutex);
  const auto colon = site.find(':');
  state.doomed_call = site.substr(0, colon);
  state.doomed_place = std::stoi(site.substr(colon + 1));
  state.doomed_visit = visit;
  state.kind = kind;
}

bool has_failed() {
  const std::scoped_lock lock(mutex);
  return !state.failures.empty();
}

void refuse_pinning() {
  const std::scoped_lock lock(mutex);
  state.refuses_pinning = true;
}

bool pinning_is_refused() {
  const std::scoped_lock lock(mutex);
  return state.refuses_pinning;
}

void note_refused_pinning() {
  const std::scoped_lock lock(mutex);
  ++state.refused_pinnings;
}

int refused_pinnings() {
  const std::scoped_lock lock(mutex);
  return state.refused_pinnings;
}

int live_surfaces() {
  return live(kCreateAndRelease[0].first, kCreateAndRelease[0].second);
}

int live_pinnings() {
  return live(kCreateAndRelease[1].first, kCreateAndRelease[1].second);
}

std::string leaks() {
  std::string text;
  for (const auto& [create, release] : kCreateAndRelease) {
    if (const int left = live(create, release); left != 0) {
      text += std::to_string(left) + " from " + create + "; ";
    }
  }
  return text;
}

}  // namespace test::gpu_calls
