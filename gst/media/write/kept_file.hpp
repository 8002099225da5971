#pragma once

#include <map>
#include <memory>

#include "gst/media/read/demuxer.hpp"
#include "gst/media/write/kept_stream.hpp"
#include "gst/media/write/output.hpp"

namespace cudafilters::media {

/// The file to keep from, opened.
struct KeptSource {
  explicit KeptSource(const Keeping& keeping);

  Demuxer file;
  Time origin;  ///< Of its first frame, from which cudamediasrc counts.
};

/// Brings the sound, subtitles, chapters and tags of a file into a muxer that has its video stream.
class KeptFile {
 public:
  /// `span` counts from the origin.
  KeptFile(KeptSource& source, const OutputSettings& settings, Span span, Muxer& muxer);

  /// Writes its packets up to that time of the new file.
  void write_until(Time time);
  void finish();

 private:
  void add(const AVStream& input, const OutputSettings& settings, Muxer& muxer);

  Demuxer& file_;
  Span span_;
  std::map<int, std::unique_ptr<KeptStream>> streams_;
  std::map<int, Time> read_until_;
  Time latest_ = Time::min();
  bool has_ended_ = false;
};

}  // namespace cudafilters::media
