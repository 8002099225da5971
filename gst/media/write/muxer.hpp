#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "gst/media/common/file_names.hpp"
#include "gst/media/common/libav.hpp"

namespace cudafilters::media {

/// Writes packets to a container. It is libavformat's, because mp4mux leaves nothing or no index
/// after an error, and the stock muxers lose chapters, subtitles and the date.
class Muxer {
 public:
  /// `name` is for messages.
  Muxer(const OutputType& type, std::filesystem::path name);

  /// Whether such a stream can be copied into that kind of file.
  static bool can_hold(const OutputType& type, const AVStream& stream);

  [[nodiscard]] AVFormatContext& file() const { return *file_; }
  [[nodiscard]] AVStream& add_stream() const;
  /// With the codec of another.
  [[nodiscard]] AVStream& add_stream_like(const AVStream& other) const;

  void start(const std::filesystem::path& path, Options& options);
  /// Takes the packet's data. Its times are in nanoseconds.
  void write(AVPacket& packet, const AVStream& stream);
  /// How much has reached the file.
  [[nodiscard]] std::int64_t size() const { return avio_tell(file_->pb); }
  void finish();

 private:
  struct Free {
    void operator()(AVFormatContext* file) const;
  };

  void check(int result) const;

  const OutputType& type_;
  std::filesystem::path name_;
  std::unique_ptr<AVFormatContext, Free> file_;
  std::map<int, std::int64_t> last_stamps_;  // For each stream, of its last packet's decoding.
};

}  // namespace cudafilters::media
