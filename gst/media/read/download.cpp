#include "gst/media/read/download.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "core/files/jpeg_end.hpp"
#include "gst/media/read/declared_size.hpp"

namespace cudafilters::media {
namespace {

bool speaks_http_1_0(AVIOContext& bytes) {
  std::uint8_t* version = nullptr;
  av_opt_get(&bytes, "http_version", AV_OPT_SEARCH_CHILDREN, &version);
  const std::unique_ptr<char, decltype(&av_free)> text(reinterpret_cast<char*>(version), av_free);
  return text && std::string_view(text.get()) == "1.0";
}

bool is_gif(AVIOContext& bytes) {
  const unsigned magic = avio_rb32(&bytes);
  avio_seek(&bytes, 0, SEEK_SET);
  return magic == MKBETAG('G', 'I', 'F', '8');
}

}  // namespace

Download::~Download() {
  avio_close(std::exchange(bytes_, nullptr));  // It may wait, and then `bytes_` is already freed.
}

int Download::connect(const std::string& address, Options& options) {
  avio_close(std::exchange(bytes_, nullptr));
  const auto interrupts = [](void* data) -> int {
    auto& self = *static_cast<Download*>(data);
    const std::int64_t count = self.bytes_ != nullptr ? self.bytes_->bytes_read : 0;
    return self.gives_up_(std::exchange(self.bytes_seen_, count) != count) ? 1 : 0;
  };
  const AVIOInterruptCB callback{interrupts, this};
  options.set("tls_verify", "1");  // Each connection takes its options away.
  return avio_open2(&bytes_, address.c_str(), AVIO_FLAG_READ, &callback, options.address());
}

int Download::open(const std::string& address) {
  Options options;
  if (const int result = connect(address, options); result < 0 || is_like_a_file()) {
    return result;
  }
  may_come_in_chunks_ = !speaks_http_1_0(*bytes_);
  size_in_header_ = size_in_header(*bytes_);
  if (!is_gif(*bytes_)) {
    return 0;
  }
  // FFmpeg 5.1 steps back for each frame of a GIF, and loses those that it cannot get back to.
  options.set("protocol_whitelist", "cache,http,https,httpproxy,tcp,tls");
  options.set("read_ahead_limit", "-1");
  return connect("cache:" + address, options);
}

int Download::return_to_frames(const AVFormatContext& file) {
  const auto is_passed = [&](AVStream* stream) {
    const AVIndexEntry* first = avformat_index_get_entry(stream, 0);
    return first != nullptr && first->size > 0 && first->pos < avio_tell(bytes_);
  };
  if (has_ranges() || std::ranges::none_of(streams_of(file), is_passed)) {
    return 0;
  }
  const auto result = static_cast<int>(avio_seek(bytes_, 0, SEEK_SET));
  avio_r8(bytes_);  // At the very start, FFmpeg 8 expects a new file and drops the index.
  return result;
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

// libavformat tells of a broken chunk as of a hang-up, and does not say whether there are chunks.
bool Download::may_end_by_hanging_up(const AVFormatContext& file) const {
  const bool has_whole_index = size_in_index(file) > 0 && file.streams[0]->nb_frames > 0;
  return !has_length() && (!may_come_in_chunks_ || size_in_header_ > 0 || has_whole_index);
}

bool Download::has_ended_early(const AVFormatContext& file) const {
  return !is_like_a_file() && avio_feof(bytes_) != 0 &&
         std::cmp_less(bytes_->pos, std::max(size_in_header_, size_in_index(file)));
}

}  // namespace cudafilters::media
