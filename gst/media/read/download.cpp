#include "gst/media/read/download.hpp"

#include <algorithm>
#include <utility>

#include "core/files/jpeg_end.hpp"
#include "gst/media/read/declared_size.hpp"

namespace cudafilters::media {

Download::~Download() {
  avio_close(std::exchange(bytes_, nullptr));  // It may wait, and then `bytes_` is already freed.
}

int Download::open(const std::string& address, Options& options) {
  const auto interrupts = [](void* data) -> int {
    auto& self = *static_cast<Download*>(data);
    const std::int64_t count = self.bytes_ != nullptr ? self.bytes_->bytes_read : 0;
    return self.gives_up_(std::exchange(self.bytes_seen_, count) != count) ? 1 : 0;
  };
  const AVIOInterruptCB callback{interrupts, this};
  const int result =
      avio_open2(&bytes_, address.c_str(), AVIO_FLAG_READ, &callback, options.address());
  if (result >= 0 && !has_ranges()) {
    size_in_header_ = size_in_header(*bytes_);
  }
  return result;
}

int Download::return_to_frames(const AVFormatContext& file) {
  const auto is_passed = [&](AVStream* stream) {
    const AVIndexEntry* first = avformat_index_get_entry(stream, 0);
    return first != nullptr && first->size > 0 && first->pos < avio_tell(bytes_);
  };
  const bool returns = !has_ranges() && std::ranges::any_of(streams_of(file), is_passed);
  return returns ? static_cast<int>(avio_seek(bytes_, 0, SEEK_SET)) : 0;
}

int Download::read_picture(AVPacket& packet) {
  // Some cameras send picture after picture, without end.
  constexpr int kMostBytes = 256 << 20;
  constexpr int kFirstBytes = 4096;
  int result = 0;
  do {
    result = av_append_packet(bytes_, &packet, std::max(packet.size, kFirstBytes));
  } while (result > 0 && packet.size < kMostBytes && !jpeg_end(Bytes(packet.data, packet.size)));
  packet.flags = AV_PKT_FLAG_KEY;  // And not damaged, as a short read marks it.
  return packet.size > 0 ? 0 : result;
}

bool Download::has_ended_early(const AVFormatContext& file) const {
  return !has_ranges() && avio_feof(bytes_) != 0 &&
         std::cmp_less(bytes_->pos, std::max(size_in_header_, size_in_index(file)));
}

}  // namespace cudafilters::media
