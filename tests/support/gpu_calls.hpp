// Counts the calls that the plugin makes to a GPU, real or simulated, and makes one of them fail.
#pragma once

#include <map>
#include <string>

namespace test::gpu_calls {

/// Hooks into the plugin's CUDA calls, in a build that has them.
void install();

/// Notes a call, and says whether it is to fail. `place` tells two calls of one name apart.
bool intercept(const char* call, int place);

/// Forgets the counts, and any failure that is still to come.
void reset();

int count(const std::string& call);
/// How often each site, "call:place", was reached.
std::map<std::string, int> sites();

/// After a lasting failure every call fails, as after a kernel's fault.
enum class Failure { passing, lasting };

/// Makes the site fail on its `visit`th visit, counted from 0 at the last reset.
void fail(const std::string& site, int visit, Failure kind = Failure::passing);
bool has_failed();

/// From now until the next reset, no pages can be pinned, as on some Jetsons.
void refuse_pinning();
[[nodiscard]] bool pinning_is_refused();
/// Says that a call to pin was refused, for whatever reason.
void note_refused_pinning();
int refused_pinnings();

int live_surfaces();
int live_pinnings();
/// Empty if everything that was created since the last reset has been released.
std::string leaks();

}  // namespace test::gpu_calls
