#include "transfer/plan.hpp"

#include <algorithm>
#include <utility>

namespace cudafilters {
namespace {

std::size_t size_of(const SharedBytes& bytes) {
  return bytes ? bytes->size() : 0;
}

}  // namespace

std::size_t Plan::scratch_bytes(const Operation& operation) const {
  std::size_t floats = 0;
  for (const Pass& pass : operation.passes) {
    floats = std::max(floats, device_.scratch_floats(pass.step));
  }
  return floats * sizeof(float);
}

bool Plan::is_needed_by(const Operation& operation) const {
  return !operation.temporaries.empty() || !operation.constants.empty() ||
         operation.history.depth > 0 || operation.result_bytes > 0 ||
         scratch_bytes(operation) > 0 ||
         std::ranges::any_of(operation.passes,
                             [](const Pass& pass) { return pass.tables != nullptr; });
}

bool Plan::has_room_for(const SharedOperation& operation) const {
  if (schedule_ && schedule_->operation() == operation) {
    return true;
  }
  const auto fits = [](const SharedBytes& bytes, const Copy& copy) {
    return holds(copy.surface.geometry(), size_of(bytes));
  };
  const History& history = operation->history;
  // Spare room for tables is kept, since the number of passes may change with every frame.
  const auto tables = std::span(tables_).first(std::min(tables_.size(), operation->passes.size()));
  return std::ranges::equal(std::span(operation->passes).first(tables.size()), tables, fits,
                            &Pass::tables) &&
         holds(constant_places_.surface.geometry(), operation->constants.size() * sizeof(void*)) &&
         std::ranges::equal(operation->temporaries, temporaries_, {}, {}, &Surface::geometry) &&
         std::cmp_equal(history.depth, history_.size()) &&
         (history_.empty() || history_[0].geometry() == history.geometry) &&
         holds(scratch_.geometry(), scratch_bytes(*operation)) &&
         holds(results_[0].surface.geometry(), operation->result_bytes);
}

const void* Plan::upload(const SharedBytes& bytes, Copy& copy, StreamHandle stream) {
  const SharedBytes before = std::exchange(copy.of, nullptr);
  if (!bytes) {
    return nullptr;
  }
  const Plane to = grow(device_, copy.surface, bytes->size());
  if (before != bytes && !(before && std::ranges::equal(*before, *bytes))) {
    uploader_.send(*bytes, to.data, stream);
  }
  copy.of = bytes;
  return to.data;
}

void Plan::load(const SharedOperation& operation, StreamHandle stream) {
  schedule_.reset();
  bindings_ = {};
  temporaries_.resize(operation->temporaries.size());
  for (std::size_t index = 0; index < temporaries_.size(); ++index) {
    temporaries_[index].reshape(device_, operation->temporaries[index]);
    bindings_.temporaries.push_back(temporaries_[index].planes());
  }
  history_.resize(operation->history.depth);
  for (Surface& image : history_) {
    image.reshape(device_, operation->history.geometry);
    bindings_.history.push_back(image.planes());
  }
  bindings_.constants = constants_.place(operation->constants, uploader_, stream);
  bindings_.constant_places = static_cast<const std::uint8_t* const*>(
      upload(share_items(bindings_.constants), constant_places_, stream));
  tables_.resize(std::max(tables_.size(), operation->passes.size()));
  for (std::size_t index = 0; index < operation->passes.size(); ++index) {
    bindings_.tables.push_back(upload(operation->passes[index].tables, tables_[index], stream));
  }
  uploader_.close(stream);
  grow(device_, scratch_, scratch_bytes(*operation));
  for (Results& results : results_) {
    grow(device_, results.surface, operation->result_bytes);
  }
  schedule_.emplace(operation);
}

void Plan::begin_frame(const SharedOperation& operation, StreamHandle stream) {
  if (!schedule_ || schedule_->operation() != operation) {
    load(operation, stream);
  }
  if (operation->history.advances) {
    grow_older(history_);
    grow_older(bindings_.history);
  }
  if (operation->result_bytes > 0) {
    newest_results_ = (newest_results_ + kResultsKept - 1) % kResultsKept;
    Results& results = results_[newest_results_];
    if (const FencePtr earlier = std::exchange(results.arrived, nullptr)) {
      earlier->wait();
    }
    bindings_.results = results.surface.planes();
    device_.clear({bindings_.results[0].data, static_cast<std::size_t>(operation->result_bytes)},
                  stream);
  }
}

void Plan::launch(std::span<const Band* const> bands, const Planes& in, const Planes& out,
                  StreamHandle stream) {
  bindings_.input = in;
  bindings_.output = out;
  std::vector<Task> tasks;
  tasks.reserve(bands.size());
  for (const Band* band : bands) {
    tasks.push_back(bindings_.task(*schedule().operation(), *band,
                                   reinterpret_cast<float*>(scratch_.planes()[0].data)));
  }
  device_.launch(tasks, stream);
}

void Plan::send_results(StreamHandle stream) {
  const int bytes = schedule().operation()->result_bytes;
  if (bytes == 0) {
    return;
  }
  Results& results = results_[newest_results_];
  results.bytes = bytes;
  device_.download(bindings_.results[0], grow(device_, results.pages, bytes), {bytes, 1}, stream);
}

void Plan::results_arrive_with(FencePtr fence) {
  if (schedule().operation()->result_bytes > 0) {
    results_[newest_results_].arrived = std::move(fence);
  }
}

std::span<const std::uint8_t> Plan::results(int age) const {
  const Results& results = results_[(newest_results_ + age) % kResultsKept];
  if (!results.arrived) {
    return {};
  }
  results.arrived->wait();
  return {results.pages.planes()[0].data, results.bytes};
}

}  // namespace cudafilters
