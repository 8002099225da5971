#pragma once

#include <gst/video/video.h>

#include <optional>
#include <vector>

#include "core/image/format.hpp"
#include "gst/caps/caps.hpp"

namespace cudafilters {

/// Who gets an element's frames, on any branch. Their caps allow more than they do well: x264enc
/// takes 4:4:4 that few players show, and jpegenc a limited range that JPEG cannot state.
///
/// It ends at the next element of ours that chooses a format, since that one sees to the rest. Each
/// wish also ends at a capsfilter or a stock element that would undo it.
struct Audience {
  // Those of an H.264, H.265, VP8, VP9 or AV1 encoder.
  bool wants_420 = false;
  bool wants_8_bits = false;
  bool wants_even_size = false;
  /// That of an H.264, VP8, JPEG or PNG encoder, whose files are shown as SDR BT.709.
  bool wants_standard_light = false;

  /// The one that decides the colorimetry. Among several, the later in this list wins.
  enum class Encoder { none, picture, jpeg, video };
  Encoder encoder = Encoder::none;

  // These two look past our elements too, which cannot bring back an alpha that was dropped.
  bool has_mixer = false;
  bool may_use_alpha = false;

  /// What a stock converter would make of gray. Between equal matrices it copies the samples and
  /// leaves their range wrong, so it must be given the range that it is to give.
  struct YuvFromGray {
    std::vector<const Format*> formats;
    GstVideoColorRange range = GST_VIDEO_COLOR_RANGE_16_235;
    bool on_every_branch = false;
  };
  std::optional<YuvFromGray> yuv_from_gray;

  static Audience of(GstPad* source_pad);

  /// The formats to pick from, if downstream allows one of them, in place of `usual`. Best first.
  [[nodiscard]] std::vector<FormatFilter> better_formats(const Format& usual) const;
  /// The range and matrix to give where they are free, in place of `usual`.
  [[nodiscard]] GstVideoColorimetry better_colorimetry(GstVideoColorimetry usual, Family family,
                                                       bool is_colourless) const;
};

/// Whether a muxer downstream has begun on this stream, and so would refuse other caps.
bool is_being_muxed(GstPad* source_pad);
/// Whether one would refuse another size, now that this pad has caps and perhaps has sent frames.
bool is_size_bound(GstPad* source_pad, bool has_sent_frames);

}  // namespace cudafilters
