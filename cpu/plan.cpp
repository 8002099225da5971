#include "cpu/plan.hpp"

#include <algorithm>

#include "cpu/steps.hpp"

namespace cudafilters::cpu {
namespace {

/// Below this, waking a thread costs more than it saves.
constexpr std::size_t kMinBytesPerBand = std::size_t{1} << 20;
/// More bands than threads, so that a thread that starts late leaves its share to the others.
constexpr std::size_t kBandsPerThread = 2;

std::size_t in_whole_lines(std::size_t floats) {
  constexpr std::size_t kInLine = Tables::kCacheLineBytes / sizeof(float);
  return (floats + kInLine - 1) / kInLine * kInLine;
}

}  // namespace

float* Scratch::at_least(std::size_t floats) {
  if (const std::size_t lines = in_whole_lines(floats) * sizeof(float) / sizeof(CacheLine);
      lines > size_) {
    memory_ = std::make_unique_for_overwrite<CacheLine[]>(lines);  // NOLINT(*-avoid-c-arrays)
    size_ = lines;
  }
  return reinterpret_cast<float*>(memory_.get());
}

Planes Scratch::as_image(const Geometry& geometry) {
  Extent whole = stacked(geometry);
  whole.row_bytes = round_up(whole.row_bytes, sizeof(CacheLine));
  auto* start = reinterpret_cast<std::uint8_t*>(at_least(whole.bytes() / sizeof(float)));
  return stack_planes({start, whole.row_bytes}, geometry);
}

void Plan::load(const SharedOperation& operation) {
  schedule_.reset();
  bindings_ = {};
  temporaries_.resize(operation->temporaries.size());
  for (std::size_t index = 0; index < temporaries_.size(); ++index) {
    bindings_.temporaries.push_back(temporaries_[index].as_image(operation->temporaries[index]));
  }
  history_.resize(operation->history.depth);
  for (Scratch& image : history_) {
    bindings_.history.push_back(image.as_image(operation->history.geometry));
  }
  for (const SharedBytes& constant : operation->constants) {
    // NOLINTNEXTLINE(*-const-cast): no pass writes a constant.
    bindings_.constants.push_back(const_cast<std::uint8_t*>(constant->data()));
  }
  bindings_.constant_places = bindings_.constants.data();
  for (const Pass& pass : operation->passes) {
    bindings_.tables.push_back(pass.tables ? pass.tables->data() : nullptr);
  }
  schedule_.emplace(operation);
}

const Bindings& Plan::begin_frame(const SharedOperation& operation, const Planes& in,
                                  const Planes& out) {
  if (!schedule_ || schedule_->operation() != operation) {
    load(operation);
  }
  if (operation->history.advances) {
    grow_older(history_);
    grow_older(bindings_.history);
  }
  if (operation->result_bytes > 0) {
    grow_older(results_);
    results_[0].assign(operation->result_bytes, 0);
    bindings_.results[0].data = results_[0].data();
  }
  bindings_.input = in;
  bindings_.output = out;
  return bindings_;
}

void Plan::run(const SharedOperation& operation, const Planes& in, const Planes& out,
               Workers& workers, int threads) {
  const Bindings& bindings = begin_frame(operation, in, out);
  Schedule& schedule = *schedule_;  // NOLINT(*-unchecked-optional-access): that has loaded it.
  std::size_t work = 0;
  std::size_t floats_a_band = 0;
  const std::vector<Band>& bands = schedule.bands([&](int index) {
    const Pass& pass = operation->passes[index];
    const std::size_t own = schedule.bytes_of(index) * pass.cost;
    work += own;
    floats_a_band = std::max(floats_a_band, in_whole_lines(scratch_floats_for(pass.step)));
    return static_cast<int>(
        std::clamp<std::size_t>(own / kMinBytesPerBand, 1, threads * kBandsPerThread));
  });
  const auto useful_threads = std::clamp<std::size_t>(work / kMinBytesPerBand, 1, threads);

  for (int stage = 0;; ++stage) {
    std::vector<const Band*> own;
    for (const Band& band : bands) {
      if (band.stage == stage) {
        own.push_back(&band);
      }
    }
    if (own.empty()) {
      return;
    }
    float* memory = scratch_.at_least(floats_a_band * own.size());
    const Workers::Batch batch(
        workers, static_cast<int>(useful_threads), static_cast<int>(own.size()), [&](int index) {
          cpu::run(bindings.task(*operation, *own[index], memory + (index * floats_a_band)));
        });
  }
}

std::size_t scratch_floats_for(const AnyStep& step) {
  std::size_t floats = 0;
  visit_step(step, [&](const auto& own) { floats = scratch_floats(own); });
  return floats;
}

void run(const Task& task) {
  visit_step(*task.step, [&](const auto& step) { run(step, task); });
}

}  // namespace cudafilters::cpu
