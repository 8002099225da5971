#include "transfer/submission.hpp"

#include <algorithm>
#include <utility>

#include "cpu/copy.hpp"

namespace cudafilters {
namespace {

bool cpu_copies(Path path) {
  return path == Path::staged || path == Path::unpinned;
}

/// Whether the transfer is from or to one of our frames.
bool has_frame_pages(Path path) {
  return path == Path::pinned || path == Path::unpinned;
}

}  // namespace

DeviceQueue::Submission::Submission(DeviceQueue& queue, const SharedOperation& operation,
                                    const Endpoint& in, const Endpoint& out, cpu::Workers& workers,
                                    int threads)
    : queue_(queue),
      residence_(*queue.residence_),
      device_(residence_.device()),
      plan_(*queue.plan_),
      operation_(operation),
      in_(in),
      out_(out),
      workers_(workers),
      threads_(threads),
      // The output's own stream puts us after its last reader and before its next.
      kernel_stream_(out.on_device ? out.stream : residence_.kernel_stream()) {}

Receipt DeviceQueue::Submission::run(Pace pace) {
  // Out here, so that a failure still holds the frames while it waits for the work on them.
  std::optional<Source> source;
  std::optional<Target> target;
  try {
    begin_frame();
    source.emplace(bind_input());
    target.emplace(bind_output());
    if (cpu_copies(source->path) || cpu_copies(target->path)) {
      pace = Pace::busy;  // The CPU's copies dwarf the calls, and bands hide the bus behind them.
    }
    const std::vector<const Band*> bands = plan_bands(*source, *target, pace);
    const bool whole = uses_bus(*source, *target) && plan_.schedule().goes_whole(pace);
    Queued queued =
        whole ? queue_whole(*source, *target, bands) : queue_bands(*source, *target, bands);
    unstage(*target, queued);
    return hand_over(*source, *target, std::move(queued));
  } catch (const Error& error) {
    device_.report(error);  // Ahead of what the waits may add.
    abandon();
    device_.fail(error);
  } catch (...) {
    abandon();
    throw;
  }
}

void DeviceQueue::Submission::begin_frame() {
  if (!plan_.has_room_for(operation_)) {
    queue_.finish();
  }
  // Only on one stream do frames take turns with the plan's memory by themselves.
  for (const InFlight& earlier : queue_.in_flight_) {
    if (operation_->runs_alone) {
      earlier.done->wait();
    } else if (earlier.stream != kernel_stream_ && plan_.is_needed_by(*operation_)) {
      earlier.done->hold_back(device_, kernel_stream_);
    }
  }
  plan_.begin_frame(operation_, kernel_stream_);
}

DeviceQueue::Submission::Source DeviceQueue::Submission::bind_input() {
  Source source;
  if (!operation_->reads_input()) {
    return source;
  }
  if (in_.on_device) {
    source.path = Path::device;
    source.on_device = in_.planes;
    if (in_.stream != kernel_stream_) {
      residence_.fence(in_.stream)->hold_back(device_, kernel_stream_);
    }
    return source;
  }

  source.path = in_.pinned_in_place ? Path::in_place : Path::staged;
  if (in_.frame != nullptr) {
    Frame::Lease& lease = source.lease.emplace(*in_.frame);
    lease.note_upload_by(queue_.residence_);
    const bool reachable = lease.shares_context_with(device_);
    if (reachable && lease.surface_holds(read_only(in_.planes), operation_->input)) {
      source.path = Path::surface;
      source.on_device = lease.surface();
      if (!lease.progress().back().written->reached()) {
        source.arriving = lease.progress();
      }
      return source;
    }
    lease.make_host_current();
    if (reachable && runs_downward(in_.planes)) {
      source.path = lease.pin() ? Path::pinned : Path::unpinned;
    }
  }
  bind_upload(source);
  return source;
}

void DeviceQueue::Submission::bind_upload(Source& source) {
  std::swap(queue_.upload_slots_[0], queue_.upload_slots_[1]);
  source.slot = queue_.upload_slots_.data();
  if (source.slot->read) {
    source.slot->read->wait();
  }
  source.slot->surface.reshape(device_, operation_->input);
  source.on_device = source.slot->surface.planes();

  source.upload_from = read_only(in_.planes);
  if (source.path == Path::staged) {
    if (queue_.upload_pages_read_) {
      queue_.upload_pages_read_->wait();
    }
    queue_.upload_pages_.reshape(device_, operation_->input);
    source.upload_from = read_only(queue_.upload_pages_.planes());
  }
}

DeviceQueue::Submission::Target DeviceQueue::Submission::bind_output() {
  Target target;
  if (operation_->output.plane_count == 0) {
    return target;
  }
  if (out_.on_device) {
    target.path = Path::device;
    target.on_device = out_.planes;
  } else if (out_.frame != nullptr && target.lease.emplace(*out_.frame).resident_in(residence_)) {
    target.lease->begin_write(out_.planes, operation_->output);
    target.path = out_.stays_on_device  ? Path::surface
                  : target.lease->pin() ? Path::pinned
                                        : Path::unpinned;
    target.on_device = target.lease->surface();
    target.download_to = out_.planes;
  } else {
    target.path = out_.pinned_in_place ? Path::in_place : Path::staged;
    queue_.spill_surface_.reshape(device_, operation_->output);
    target.on_device = queue_.spill_surface_.planes();
    target.download_to = out_.planes;
    if (target.path == Path::staged) {
      queue_.download_pages_.reshape(device_, operation_->output);
      target.download_to = queue_.download_pages_.planes();
    }
  }
  return target;
}

int DeviceQueue::Submission::Source::last_needed_by(const Band& band) const {
  int index = static_cast<int>(arriving.size()) - 1;
  const auto overlaps = [&](const Region& read) {
    return read.shares_rows_with(arriving[index].region);
  };
  while (index >= 0 && std::ranges::none_of(band.reads, overlaps)) {
    --index;
  }
  return index;
}

std::vector<const Band*> DeviceQueue::Submission::plan_bands(const Source& source,
                                                             const Target& target,
                                                             Pace pace) const {
  Schedule& schedule = plan_.schedule();
  const auto count_of_pass = [&](int index) {
    // An input that is still arriving is followed band for band, so a chain overlaps as one.
    const Pass& pass = operation_->passes[index];
    const auto arriving = std::ranges::count_if(source.arriving, [&](const Progress& progress) {
      return !pass.inputs.empty() && pass.output.image.use != Use::history &&
             progress.region.plane == pass.inputs[0].planes[0];
    });
    if (arriving > 1) {
      return static_cast<int>(arriving);
    }
    return uses_bus(source, target) ? schedule.transfer_band_count(index, pace) : 1;
  };
  std::vector<const Band*> bands;
  for (const Band& band : schedule.bands(count_of_pass)) {
    bands.push_back(&band);
  }
  if (!source.arriving.empty() && std::ranges::max(bands, {}, &Band::stage)->stage == 0) {
    std::ranges::stable_sort(bands, {},
                             [&](const Band* band) { return source.last_needed_by(*band); });
  }
  return bands;
}

DeviceQueue::Submission::Queued DeviceQueue::Submission::queue_bands(const Source& source,
                                                                     const Target& target,
                                                                     Bands bands) {
  std::optional<ParallelCopy> staging;
  if (source.path == Path::staged) {
    std::vector<Region> fetches;
    for (const Band* band : bands) {
      fetches.insert(fetches.end(), band->fetches.begin(), band->fetches.end());
    }
    staging.emplace(workers_, threads_, cpu::stream_rows, fetches, read_only(in_.planes),
                    queue_.upload_pages_.planes());
  }

  Queued queued{.upload_stream = residence_.upload_stream()};
  // With nothing to overlap, all planes go in one launch. The last of the output waits for the last
  // band, so that its fence ends the frame.
  std::size_t sent = 0;
  if (uses_bus(source, target) || !source.arriving.empty()) {
    const auto finishes = [](const Band* band) { return !band->finishes.empty(); };
    int awaited = -1;
    for (std::size_t index = 0; index < bands.size(); ++index) {
      const Band& band = *bands[index];
      if (source.slot != nullptr && !band.fetches.empty()) {
        fetch(source, band, staging ? &*staging : nullptr, queued);
      } else if (const int needed = source.last_needed_by(band); needed > awaited) {
        source.arriving[needed].written->hold_back(device_, kernel_stream_);
        awaited = needed;
      }
      launch(source, target, bands.subspan(index, 1));
      if (finishes(&band) && std::ranges::any_of(bands.subspan(index + 1), finishes)) {
        send_output(target, bands.subspan(index, 1), queued);
        sent = index + 1;
      }
    }
  } else {
    launch(source, target, bands);
  }
  if (target.path == Path::device && operation_->results_may_be_late) {
    // On the output's own stream, the copy would keep its reader waiting for 9 microseconds.
    queued.computed = residence_.fence(kernel_stream_);
    queued.computed->hold_back(device_, residence_.download_stream());
    plan_.send_results(residence_.download_stream());
    queued.downloaded = residence_.fence(residence_.download_stream());
    return queued;
  }
  plan_.send_results(kernel_stream_);
  send_output(target, bands.subspan(sent), queued);

  if (target.downloads() && target.path != Path::staged) {
    queued.downloaded = residence_.fence(residence_.download_stream());
  } else if (target.path == Path::device) {
    // From device memory to device memory, reading the input is all of the work, and the caller
    // waits for that. A reader that waits at once makes a fence needless.
    const bool needless = source.path == Path::device && out_.reader_waits &&
                          out_.stream != nullptr && operation_->result_bytes == 0;
    queued.computed = needless ? nullptr : residence_.fence(kernel_stream_);
  }
  return queued;
}

DeviceQueue::Submission::Queued DeviceQueue::Submission::queue_whole(const Source& source,
                                                                     const Target& target,
                                                                     Bands bands) {
  if (source.slot != nullptr) {
    for (const Band* band : bands) {
      for (const Region& region : band->fetches) {
        residence_.upload(region, source.upload_from, source.on_device, false, kernel_stream_);
      }
    }
  } else if (!source.arriving.empty()) {
    source.arriving.back().written->hold_back(device_, kernel_stream_);
  }
  launch(source, target, bands);
  plan_.send_results(kernel_stream_);
  std::vector<Region> writes;
  for (const Band* band : bands) {
    writes.insert(writes.end(), band->finishes.begin(), band->finishes.end());
  }
  if (target.downloads()) {
    for (const Region& region : writes) {
      residence_.download(region, read_only(target.on_device), target.download_to, false,
                          kernel_stream_);
    }
  }

  const FencePtr done = operation_->may_wake_late ? residence_.dozing_fence(kernel_stream_)
                                                  : residence_.fence(kernel_stream_);
  Queued queued{.upload_stream = kernel_stream_, .uploaded = done, .computed = done};
  for (const Region& region : writes) {
    queued.written.push_back({region, done});
  }
  queued.downloaded = target.downloads() ? done : nullptr;
  return queued;
}

void DeviceQueue::Submission::fetch(const Source& source, const Band& band, ParallelCopy* staging,
                                    Queued& queued) {
  for (const Region& region : band.fetches) {
    if (staging != nullptr) {
      staging->wait_for_next_region();
    }
    residence_.upload(region, source.upload_from, source.on_device, cpu_copies(source.path),
                      queued.upload_stream);
  }
  queued.uploaded = residence_.fence(queued.upload_stream);
  queued.uploaded->hold_back(device_, kernel_stream_);
}

void DeviceQueue::Submission::launch(const Source& source, const Target& target, Bands bands) {
  plan_.launch(bands, source.on_device, target.on_device, kernel_stream_);
}

void DeviceQueue::Submission::send_output(const Target& target, Bands bands, Queued& queued) {
  if (target.path == Path::device) {
    return;
  }

  queued.computed = residence_.fence(kernel_stream_);
  if (target.downloads()) {
    queued.computed->hold_back(device_, residence_.download_stream());
  }
  const std::size_t first = queued.written.size();
  for (const Band* band : bands) {
    for (const Region& region : band->finishes) {
      queued.written.push_back({region, queued.computed});
      if (target.downloads()) {
        residence_.download(region, read_only(target.on_device), target.download_to,
                            cpu_copies(target.path), residence_.download_stream());
      }
    }
  }
  if (target.path == Path::staged) {
    queued.downloaded = residence_.fence(residence_.download_stream());
    for (const Progress& progress : std::span(queued.written).subspan(first)) {
      queued.staged.push_back({progress.region, queued.downloaded});
    }
  }
}

void DeviceQueue::Submission::unstage(const Target& target, const Queued& queued) {
  for (const auto& [region, downloaded] : queued.staged) {
    downloaded->wait();
    const ParallelCopy copy(workers_, threads_, cpu::copy_rows, {&region, 1},
                            read_only(target.download_to), out_.planes);
  }
}

Receipt DeviceQueue::Submission::hand_over(Source& source, Target& target, Queued queued) {
  if (out_.on_device && out_.stream == nullptr) {
    queued.computed->wait();  // A consumer takes memory with no stream as finished.
  } else if (target.path == Path::in_place) {
    queued.downloaded->wait();  // Nothing keeps a reader of such memory waiting.
  }

  if (source.path == Path::staged) {
    queue_.upload_pages_read_ = queued.uploaded;
  } else if (has_frame_pages(source.path) && source.lease->cpu_is_writing()) {
    // A producer that keeps its mapping will not ask before it writes again.
    queued.uploaded->wait();
  } else if (has_frame_pages(source.path)) {
    source.lease->add_reader(queued.upload_stream);
  } else if (source.path == Path::surface) {
    source.lease->add_reader(kernel_stream_);
  }
  if (source.slot != nullptr) {
    source.slot->read = queued.computed;
  }

  plan_.results_arrive_with(operation_->results_may_be_late && queued.downloaded ? queued.downloaded
                                                                                 : queued.computed);
  if (queued.computed) {
    queue_.in_flight_.push_back(
        {queued.downloaded ? queued.downloaded : queued.computed, kernel_stream_, operation_});
  }
  if (target.path == Path::surface || has_frame_pages(target.path)) {
    target.lease->end_write(std::move(queued.written), queued.downloaded);
  }
  Receipt receipt{{source.path, target.path}, std::nullopt};
  if (source.path == Path::device) {
    receipt.input_read = {residence_.shared_device(), kernel_stream_, queued.computed, operation_};
  } else if (source.path == Path::in_place) {
    receipt.input_read = {residence_.shared_device(), nullptr, queued.uploaded, nullptr};
  }
  return receipt;
}

/// Nothing may be let go while work still uses it.
void DeviceQueue::Submission::abandon() noexcept {
  device_.drain(residence_.upload_stream());
  device_.drain(kernel_stream_);
  device_.drain(residence_.download_stream());
}

}  // namespace cudafilters
