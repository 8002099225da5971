#include "transfer/submission.hpp"

#include <algorithm>
#include <utility>

#include "cpu/copy.hpp"

namespace cudafilters {
namespace {

bool runs_downward(const Planes& planes) {
  return std::ranges::all_of(planes, [](const Plane& plane) { return plane.pitch >= 0; });
}

std::shared_ptr<const UserKernel> user_kernel_of(const Operation& operation) {
  const auto* call = std::get_if<UserCall>(&operation.passes.front().step);
  return call != nullptr ? call->kernel : nullptr;
}

}  // namespace

DeviceQueue::Submission::Submission(DeviceQueue& queue, const Operation& operation,
                                    const Endpoint& in, const Endpoint& out, cpu::Workers& workers,
                                    int threads)
    : queue_(queue),
      residence_(*queue.residence_),
      device_(residence_.device()),
      operation_(operation),
      in_(in),
      out_(out),
      workers_(workers),
      threads_(threads),
      // The output's own stream puts us after its last reader and before its next.
      kernel_stream_(out.on_device ? out.stream : residence_.kernel_stream()) {}

Route DeviceQueue::Submission::run() {
  try {
    bind_input();
    bind_output();
    plan_bands();
    queue_bands();
    unstage();
    hand_over();
    return route_;
  } catch (const Error& error) {
    device_.report(error);  // Ahead of what the waits may add.
    abandon();
    device_.fail(error);
  } catch (...) {
    abandon();
    throw;
  }
}

bool DeviceQueue::Submission::uploads() const {
  return route_.in == Path::pinned || route_.in == Path::staged;
}

bool DeviceQueue::Submission::downloads() const {
  return route_.out == Path::pinned || route_.out == Path::staged;
}

void DeviceQueue::Submission::bind_input() {
  if (std::ranges::all_of(operation_.passes,
                          [](const Pass& pass) { return pass.inputs.empty(); })) {
    return;
  }
  if (in_.on_device) {
    route_.in = Path::device;
    kernel_in_ = in_.planes;
    if (in_.stream != kernel_stream_) {
      residence_.fence(in_.stream)->hold_back(device_, kernel_stream_);
    }
    return;
  }

  route_.in = Path::staged;
  if (in_.frame != nullptr) {
    Frame::Lease& lease = in_lease_.emplace(*in_.frame);
    const bool reachable = lease.shares_context_with(device_);
    if (reachable && lease.surface_holds(read_only(in_.planes), operation_.input)) {
      route_.in = Path::surface;
      kernel_in_ = lease.surface();
      if (!lease.progress().back().written->reached()) {
        in_progress_ = lease.progress();
      }
      return;
    }
    lease.make_host_current();
    if (reachable && runs_downward(in_.planes)) {
      route_.in = Path::pinned;
      lease.pin();
    }
  }
  bind_upload();
}

void DeviceQueue::Submission::bind_upload() {
  std::swap(queue_.upload_slots_[0], queue_.upload_slots_[1]);
  upload_slot_ = queue_.upload_slots_.data();
  if (upload_slot_->read) {
    upload_slot_->read->wait();
  }
  upload_slot_->surface.reshape(device_, operation_.input);
  kernel_in_ = upload_slot_->surface.planes();

  upload_from_ = read_only(in_.planes);
  if (route_.in == Path::staged) {
    if (queue_.upload_pages_read_) {
      queue_.upload_pages_read_->wait();
    }
    queue_.upload_pages_.reshape(device_, operation_.input);
    upload_from_ = read_only(queue_.upload_pages_.planes());
  }
}

void DeviceQueue::Submission::bind_output() {
  if (out_.on_device) {
    route_.out = Path::device;
    kernel_out_ = out_.planes;
    return;
  }
  if (out_.frame != nullptr && out_lease_.emplace(*out_.frame).resident_in(residence_)) {
    route_.out = out_.stays_on_device ? Path::surface : Path::pinned;
    out_lease_->begin_write(out_.planes, operation_.output);
    if (downloads()) {
      out_lease_->pin();
    }
    kernel_out_ = out_lease_->surface();
    download_to_ = out_.planes;
    return;
  }
  route_.out = Path::staged;
  queue_.spill_surface_.reshape(device_, operation_.output);
  queue_.download_pages_.reshape(device_, operation_.output);
  kernel_out_ = queue_.spill_surface_.planes();
  download_to_ = queue_.download_pages_.planes();
}

int DeviceQueue::Submission::last_progress_needed(const Band& band) const {
  int index = static_cast<int>(in_progress_.size()) - 1;
  const auto overlaps = [&](const Region& read) {
    return read.shares_rows_with(in_progress_[index].region);
  };
  while (index >= 0 && std::ranges::none_of(band.reads, overlaps)) {
    --index;
  }
  return index;
}

void DeviceQueue::Submission::plan_bands() {
  for (const Pass& pass : operation_.passes) {
    // An input that is still arriving is followed band for band, so a chain overlaps as one.
    const auto arriving = std::ranges::count_if(in_progress_, [&](const Progress& progress) {
      return !pass.inputs.empty() && progress.region.plane == pass.inputs.front();
    });
    int count = static_cast<int>(arriving);
    if (count <= 1) {
      count = uploads() || downloads() ? transfer_band_count(operation_, pass) : 1;
    }
    cut_pass(operation_, pass, count, bands_);
  }
  if (!in_progress_.empty()) {
    std::ranges::stable_sort(bands_, {},
                             [this](const Band& band) { return last_progress_needed(band); });
  }
}

void DeviceQueue::Submission::queue_bands() {
  if (route_.in == Path::staged) {
    std::vector<Region> reads;
    for (const Band& band : bands_) {
      reads.insert(reads.end(), band.reads.begin(), band.reads.end());
    }
    staging_.emplace(workers_, threads_, cpu::stream_rows, reads, read_only(in_.planes),
                     queue_.upload_pages_.planes());
  }
  // With nothing to overlap, all planes go in one launch.
  const bool overlapping = uploads() || downloads() || !in_progress_.empty();
  const std::size_t bands_a_launch = overlapping ? 1 : bands_.size();
  for (std::size_t first = 0; first < bands_.size(); first += bands_a_launch) {
    feed(bands_[first]);
    launch(std::span(bands_).subspan(first, bands_a_launch));
  }
  staging_.reset();
  if (route_.out == Path::pinned) {
    downloaded_.push_back(residence_.fence(residence_.download_stream()));
  }
}

void DeviceQueue::Submission::feed(const Band& band) {
  if (uploads() && !band.reads.empty()) {
    for (const Region& region : band.reads) {
      if (staging_) {
        staging_->wait_for_next_region();
      }
      residence_.upload(region, upload_from_, kernel_in_);
    }
    uploaded_ = residence_.fence(residence_.upload_stream());
    uploaded_->hold_back(device_, kernel_stream_);
  } else if (const int needed = last_progress_needed(band); needed > in_progress_awaited_) {
    in_progress_[needed].written->hold_back(device_, kernel_stream_);
    in_progress_awaited_ = needed;
  }
}

void DeviceQueue::Submission::launch(std::span<const Band> bands) {
  std::vector<Task> tasks;
  tasks.reserve(bands.size());
  for (const Band& band : bands) {
    tasks.emplace_back(*band.pass, band.area, read_only(kernel_in_), kernel_out_);
  }
  device_.launch(tasks, kernel_stream_);
  if (route_.out == Path::device) {
    return;
  }

  computed_ = residence_.fence(kernel_stream_);
  if (downloads()) {
    computed_->hold_back(device_, residence_.download_stream());
  }
  for (const Band& band : bands) {
    for (const Region& region : band.writes) {
      out_progress_.push_back({region, computed_});
      if (downloads()) {
        residence_.download(region, read_only(kernel_out_), download_to_);
      }
    }
  }
  if (route_.out == Path::staged) {
    downloaded_.push_back(residence_.fence(residence_.download_stream()));
  }
}

void DeviceQueue::Submission::unstage() {
  if (route_.out != Path::staged) {
    return;
  }
  for (std::size_t band = 0; band < bands_.size(); ++band) {
    downloaded_[band]->wait();
    const ParallelCopy copy(workers_, threads_, cpu::copy_rows, bands_[band].writes,
                            read_only(download_to_), out_.planes);
  }
}

void DeviceQueue::Submission::hand_over() {
  if (out_.on_device && out_.stream == nullptr) {
    device_.finish_stream(kernel_stream_);  // A consumer takes memory with no stream as finished.
  } else if (route_.in == Path::device && route_.out == Path::device) {
    // Reading the input is all of the work. A reader that waits at once makes a fence needless.
    queue_.input_read_ = {kernel_stream_,
                          out_.reader_waits ? nullptr : residence_.fence(kernel_stream_),
                          user_kernel_of(operation_)};
  } else if (!computed_) {
    computed_ = residence_.fence(kernel_stream_);
  }

  if (route_.in == Path::device && computed_) {
    queue_.input_read_ = {kernel_stream_, computed_, nullptr};
  } else if (route_.in == Path::staged) {
    queue_.upload_pages_read_ = uploaded_;
  } else if (route_.in == Path::pinned && in_lease_->cpu_is_writing()) {
    uploaded_->wait();  // A producer that keeps its mapping will not ask before it writes again.
  } else if (route_.in == Path::pinned) {
    in_lease_->add_reader(residence_.upload_stream());
  } else if (route_.in == Path::surface && computed_) {
    in_lease_->add_reader(kernel_stream_);
  }
  if (upload_slot_ != nullptr) {
    upload_slot_->read = computed_;
  }

  const FencePtr downloaded = downloaded_.empty() ? nullptr : downloaded_.back();
  if (downloaded || computed_) {
    queue_.in_flight_.push_back({downloaded ? downloaded : computed_, user_kernel_of(operation_)});
  }
  if (route_.out == Path::surface || route_.out == Path::pinned) {
    out_lease_->end_write(std::move(out_progress_), downloaded);
  }
}

/// Nothing may be let go while work still uses it.
void DeviceQueue::Submission::abandon() noexcept {
  staging_.reset();
  residence_.drain(residence_.upload_stream());
  residence_.drain(kernel_stream_);
  residence_.drain(residence_.download_stream());
}

}  // namespace cudafilters
