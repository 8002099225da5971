// What the benchmark measures, and what it compares.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/support/image.hpp"

namespace bench {

struct Measurement {
  double microseconds = 0;      ///< A frame.
  double cpu_microseconds = 0;  ///< A frame, over all threads.
};

/// Fails the benchmark, which any other exception, as for a missing peer, does not.
struct WrongOutput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Something that is set up and warmed once, and then timed several times.
class Rig {
 public:
  Rig() = default;
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  virtual ~Rig() = default;

  virtual Measurement run() = 0;
};

struct Case {
  std::string name;
  std::function<std::unique_ptr<Rig>()> make;
};

/// `ours` should take at most `1 / target` of the time of `other`. A target of 0 is none.
struct Comparison {
  std::string id;
  std::string ours;
  std::string other;
  double target = 0;
};

/// A limit that is the time of two cases together.
struct Sum {
  std::string name;
  std::string first;
  std::string second;
};

struct Plan {
  std::vector<Case> cases;
  std::vector<Sum> sums;
  std::vector<Comparison> comparisons;

  /// Returns the name. A name that is there already is measured once.
  std::string add(const std::string& name, std::function<std::unique_ptr<Rig>()> make) {
    if (std::ranges::find(cases, name, &Case::name) == cases.end()) {
      cases.push_back({name, std::move(make)});
    }
    return name;
  }

  void compare(const std::string& id, const std::string& ours, const std::string& other,
               double target = 0) {
    comparisons.push_back({id, ours, other, target});
  }
};

/// Names a case's CPU time, so that a comparison can be of that.
inline std::string cpu_time(const std::string& name) {
  return name + ": CPU time";
}

/// A limit to compare with, which needs no measuring.
constexpr const char* kSixtyFps = "a frame at 60 fps";

using Results = std::map<std::string, Measurement>;

void plan_cpu(Plan& plan);
void plan_cpu_conversion(Plan& plan);
void plan_cpu_deinterlacing(Plan& plan);
void plan_cpu_heavy_filters(Plan& plan);
void plan_cpu_live_picture(Plan& plan);
void plan_cpu_picture(Plan& plan);

// These need a GPU.
void plan_kernels(Plan& plan);
void plan_transfers(Plan& plan);
void plan_gpu_conversion(Plan& plan);
void plan_gpu_deinterlacing(Plan& plan);
void plan_gpu_heavy_filters(Plan& plan);
void plan_gpu_live_picture(Plan& plan);
void plan_gpu_picture(Plan& plan);
void plan_live(Plan& plan);
/// Times the conversion kernel between every two formats, and prints the slowest.
void report_format_pairs();
/// Counts frames, threads and copies, and takes no times.
void report_footprint();
/// The same rig with waits that never sleep.
std::unique_ptr<Rig> spinning(std::unique_ptr<Rig> rig);
std::unique_ptr<Rig> bus_limit(std::size_t frame_bytes);
std::unique_ptr<Rig> bare_upload(std::size_t bytes);
/// The least that a filter on the device can take: a copy, and an empty launch and its wait.
std::string add_device_limit(Plan& plan, const test::Spec& spec);

}  // namespace bench
