#include "gst/media/read/arrivals.hpp"

#include <glib.h>

#include <utility>

namespace cudafilters::media {
namespace {

/// Past this, a reader that is too slow holds the camera up.
constexpr std::size_t kMostBytes = 32 << 20;
constexpr auto kBetweenLooks = 20ms;

std::size_t cost_of(const AVPacket& packet) {
  return packet.size + sizeof(AVPacket);
}

}  // namespace

Arrivals::Arrivals(AVFormatContext& file, std::atomic<bool>& stops) : file_(file), stops_(stops) {
  stops_ = false;
  thread_ = std::thread([this] {
    int failure = AVERROR(ENOMEM);
    try {
      failure = read_all();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only memory can be lacking.
    }
    const std::scoped_lock lock(mutex_);
    failure_ = failure;
    changed_.notify_all();
  });
}

Arrivals::~Arrivals() {
  stop();
}

void Arrivals::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stops_ = true;
    changed_.notify_all();
  }
  if (thread_.joinable()) {
    thread_.join();
  }
}

int Arrivals::read_all() {
  while (!stops_) {
    Av<AVPacket> packet = new_packet();
    const int result = av_read_frame(&file_, packet.get());
    if (result == AVERROR(EAGAIN)) {
      continue;
    }
    if (result < 0) {
      return result;
    }
    packet->pts = packet->dts = g_get_monotonic_time();
    packet->duration = 0;
    std::unique_lock lock(mutex_);
    bytes_ += cost_of(*packet);
    packets_.push_back(std::move(packet));
    changed_.notify_all();
    changed_.wait(lock, [this] { return bytes_ < kMostBytes || stops_; });
  }
  return AVERROR_EXIT;
}

int Arrivals::take(AVPacket& packet, const std::function<bool()>& gives_up) {
  std::unique_lock lock(mutex_);
  while (
      !changed_.wait_for(lock, kBetweenLooks, [this] { return !packets_.empty() || failure_; })) {
    if (gives_up()) {
      lock.unlock();
      stop();
      return AVERROR_EXIT;
    }
  }
  if (packets_.empty()) {
    return *failure_;
  }
  av_packet_move_ref(&packet, packets_.front().get());
  packets_.pop_front();
  bytes_ -= cost_of(packet);
  changed_.notify_all();
  return 0;
}

}  // namespace cudafilters::media
