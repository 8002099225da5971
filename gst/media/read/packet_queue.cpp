#include "gst/media/read/packet_queue.hpp"

#include <utility>

namespace cudafilters::media {
namespace {

/// A stream may have no second key frame, and memory must not grow with its length.
constexpr std::size_t kLargestGroupBytes = 32 << 20;
/// Where a packet has only the time of its decoding, as in AVI, it is shown within this.
constexpr Time kLongestReordering = 1s;

std::optional<Time> key_time_of(const AVPacket& packet, AVRational unit) {
  if ((packet.flags & AV_PKT_FLAG_KEY) == 0) {
    return std::nullopt;
  }
  if (packet.pts == AV_NOPTS_VALUE && packet.dts != AV_NOPTS_VALUE) {
    return *to_time(packet.dts, unit) + kLongestReordering;
  }
  return to_time(packet.pts, unit);
}

}  // namespace

PacketQueue::PacketQueue(Demuxer& demuxer, int stream) : demuxer_(demuxer), stream_(stream) {
  demuxer_.select({stream});
}

bool PacketQueue::read_one() {
  Av<AVPacket> packet;
  try {
    packet = has_ended_ ? nullptr : demuxer_.read();
  } catch (const Error&) {
    failure_ = std::current_exception();
  } catch (const Interrupted&) {
    has_first_packet_ = false;  // So that the next seek opens a broken connection again.
    throw;
  }
  has_ended_ = !packet || demuxer_.is_picture();
  if (!packet) {
    return false;
  }
  const std::optional<Time> key_time = key_time_of(*packet, demuxer_.stream(stream_).time_base);
  if (groups_.empty() || key_time || groups_.back().bytes > kLargestGroupBytes) {
    groups_.push_back({.key_time = key_time});
  }
  groups_.back().bytes += packet->size + sizeof(AVPacket);
  groups_.back().packets.push_back(std::move(packet));
  return true;
}

const AVPacket* PacketQueue::next() {
  while (true) {
    if (group_ < groups_.size() && packet_ < groups_[group_].packets.size()) {
      return groups_[group_].packets[packet_++].get();
    }
    if (group_ + 1 < groups_.size()) {
      ++group_;
      packet_ = 0;
    } else if (!read_one()) {
      return nullptr;
    }
  }
}

void PacketQueue::throw_if_failed() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void PacketQueue::replay() {
  group_ = 0;
  packet_ = 0;
}

bool PacketQueue::starts_by(const Group& group, Time time) const {
  return group.key_time && *group.key_time <= time;
}

void PacketQueue::drop_oldest() {
  groups_.pop_front();
  has_first_packet_ = false;
}

void PacketQueue::forget_before(Time time) {
  for (; group_ > 0 && (!groups_[1].key_time || starts_by(groups_[1], time)); --group_) {
    drop_oldest();
  }
}

void PacketQueue::clear() {
  groups_.clear();
  replay();
  has_first_packet_ = false;
  has_ended_ = false;
  failure_ = nullptr;
}

void PacketQueue::rewind() {
  if (!has_first_packet_ || failure_) {
    clear();
    demuxer_.rewind();
    has_first_packet_ = true;
  }
  replay();
}

// An index may go by the time of decoding, and then leads to a key frame that is shown too late.
bool PacketQueue::jump_before(Time time) {
  for (const Time earlier : {0s, 1s, 10s}) {
    if (!demuxer_.has_index()) {
      return false;
    }
    clear();
    if (!demuxer_.jump(stream_, time - earlier)) {
      return false;
    }
    if (read_one() && starts_by(groups_.front(), time)) {
      return true;
    }
  }
  return false;
}

void PacketQueue::seek(Time time) {
  if (!jump_before(time)) {
    rewind();
  }
  while (true) {
    while (groups_.size() > 1 && starts_by(groups_[1], time)) {
      drop_oldest();
    }
    if (groups_.size() > 1 || !read_one()) {
      return;
    }
  }
}

}  // namespace cudafilters::media
