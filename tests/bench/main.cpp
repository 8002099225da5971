// Usage: cudafilters-bench [--benchmark_filter=REGEX] [CHART.svg]
// The method is in docs/performance.md.
#include <benchmark/benchmark.h>
#include <gst/gst.h>

#include <fstream>
#include <iostream>
#include <regex>

#include "cuda/open.hpp"
#include "tests/bench/plan.hpp"
#include "tests/bench/report.hpp"

extern "C" {
GST_PLUGIN_STATIC_DECLARE(cudafilters);
}

namespace bench {
namespace {

constexpr int kRuns = 7;

/// Keeps one rig alive across the runs of its case.
class Runner {
 public:
  void run(const Case& wanted, benchmark::State& state) {
    try {
      if (current_ != &wanted) {
        release();
        current_ = &wanted;
        rig_ = wanted.make();
      }
      while (rig_ && state.KeepRunning()) {
        const Measurement measured = rig_->run();
        state.SetIterationTime(measured.microseconds / 1e6);
        state.counters["cpu_us"] = measured.cpu_microseconds;
      }
    } catch (const std::exception& failure) {
      std::cout << wanted.name << ": not measured: " << failure.what() << '\n';
      has_failed_ = has_failed_ || dynamic_cast<const WrongOutput*>(&failure) != nullptr;
      release();
    }
    if (!rig_) {
      state.SkipWithError("not measured");
    }
  }

  void release() { rig_.reset(); }
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  const Case* current_ = nullptr;
  std::unique_ptr<Rig> rig_;
  bool has_failed_ = false;
};

class MedianCollector final : public benchmark::BenchmarkReporter {
 public:
  Results results;

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median") {
        const std::string& name = run.run_name.function_name;
        const double cpu = run.counters.at("cpu_us");
        results[name] = {run.GetAdjustedRealTime(), cpu};
        results[cpu_time(name)] = {cpu, cpu};
        std::cout << name << ": " << run.GetAdjustedRealTime() << " µs, " << cpu << " µs of CPU"
                  << std::endl;  // NOLINT(performance-avoid-endl): progress.
      }
    }
  }
};

/// Empty if there is none.
std::string gpu_name() {
  try {
    cudafilters::cuda::require_device(0);
    return cudafilters::cuda::open_primary(0)->name();
  } catch (const cudafilters::Error& error) {
    std::cout << error.what() << ". The GPU cases are skipped.\n";
    return "";
  }
}

/// False if an output was wrong.
bool run(const char* chart_path) {
  const std::string gpu = gpu_name();
  Plan plan;
#ifdef HAVE_CUDA
  if (!gpu.empty()) {
    plan_kernels(plan);
    plan_transfers(plan);
    plan_gpu_conversion(plan);
    plan_gpu_picture(plan);
    plan_gpu_heavy_filters(plan);
    plan_gpu_live_picture(plan);
    plan_gpu_deinterlacing(plan);
    plan_live(plan);
  }
#endif
  plan_cpu(plan);
  plan_cpu_conversion(plan);
  plan_cpu_picture(plan);
  plan_cpu_heavy_filters(plan);
  plan_cpu_live_picture(plan);
  plan_cpu_deinterlacing(plan);

  Runner runner;
  for (const Case& each : plan.cases) {
    benchmark::RegisterBenchmark(each.name.c_str(),
                                 [&](benchmark::State& state) { runner.run(each, state); })
        ->UseManualTime()
        ->Iterations(1)
        ->Repetitions(kRuns)
        ->Unit(benchmark::kMicrosecond);
  }
  MedianCollector collector;
  benchmark::RunSpecifiedBenchmarks(&collector);
  runner.release();
  Results& results = collector.results;
  results[kSixtyFps] = {1e6 / 60};
  for (const Sum& sum : plan.sums) {
    if (results.contains(sum.first) && results.contains(sum.second)) {
      results[sum.name] = {results[sum.first].microseconds + results[sum.second].microseconds};
    }
  }

  std::cout << '\n'
            << (gpu.empty() ? "No GPU" : gpu) << ", " << benchmark::CPUInfo::Get().num_cpus
            << " cores, " << gst_version_string() << '\n';
  write_table(std::cout, plan, results);
#ifdef HAVE_CUDA
  const std::regex wanted(benchmark::GetBenchmarkFilter());
  if (!gpu.empty() && std::regex_search("every format pair", wanted)) {
    report_format_pairs();
  }
  if (!gpu.empty() && std::regex_search("footprint", wanted)) {
    report_footprint();
  }
#endif
  if (chart_path != nullptr && !gpu.empty()) {
    std::ofstream chart(chart_path);
    write_chart(chart, results, gpu);
  }
  return !runner.has_failed();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  gst_init(&argc, &argv);
  GST_PLUGIN_STATIC_REGISTER(cudafilters);
  try {
    return bench::run(argc > 1 ? argv[1] : nullptr) ? 0 : 1;
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
