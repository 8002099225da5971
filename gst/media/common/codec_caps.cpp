#include "gst/media/common/codec_caps.hpp"

#include <gst/video/video.h>

#include <algorithm>
#include <array>

#include "gst/media/common/labels.hpp"

namespace cudafilters::media {
namespace {

struct Codec {
  AVCodecID id;
  const char* caps;
  const char* in_files = nullptr;  ///< The stream format whose headers stand apart.
};

constexpr auto kCodecs = std::to_array<Codec>({
    {AV_CODEC_ID_H264, "video/x-h264, alignment=au", "avc"},
    {AV_CODEC_ID_HEVC, "video/x-h265, alignment=au", "hvc1"},
    {AV_CODEC_ID_AV1, "video/x-av1, stream-format=obu-stream, alignment=tu"},
    {AV_CODEC_ID_VP9, "video/x-vp9"},
    {AV_CODEC_ID_VP8, "video/x-vp8"},
    {AV_CODEC_ID_MPEG2VIDEO, "video/mpeg, mpegversion=2, systemstream=false"},
    {AV_CODEC_ID_MPEG4, "video/mpeg, mpegversion=4, systemstream=false"},
    {AV_CODEC_ID_MJPEG, "image/jpeg"},
    {AV_CODEC_ID_PNG, "image/png"},
    {AV_CODEC_ID_PRORES, "video/x-prores"},
    {AV_CODEC_ID_FFV1, "video/x-ffv, ffvversion=1"},
});

Owned<GstCaps> caps_of(const Codec& codec, bool has_headers_apart) {
  Owned<GstCaps> caps(gst_caps_from_string(codec.caps));
  if (codec.in_files != nullptr) {
    gst_caps_set_simple(caps.get(), "stream-format", G_TYPE_STRING,
                        has_headers_apart ? codec.in_files : "byte-stream", nullptr);
  }
  return caps;
}

/// An MP4 must name VP9's depth and sampling, which its packets tell only a decoder.
AVPixelFormat sampling_of(const GstStructure* structure) {
  const char* profile = gst_structure_get_string(structure, "profile");
  switch (gst_structure_has_name(structure, "video/x-vp9") != FALSE && profile != nullptr
              ? profile[0]
              : '0') {
    case '1':
      return AV_PIX_FMT_YUV444P;
    case '2':
      return AV_PIX_FMT_YUV420P10;
    case '3':
      return AV_PIX_FMT_YUV444P10;
    default:
      return AV_PIX_FMT_YUV420P;
  }
}

}  // namespace

// It starts with its version, and a byte stream with a start code.
bool has_configuration_record(const AVCodecParameters& codec) {
  return codec.extradata_size > 0 && codec.extradata[0] == 1;
}

Owned<GstCaps> caps_of_packets(const AVCodecParameters& codec) {
  const auto* found = std::ranges::find(kCodecs, codec.codec_id, &Codec::id);
  if (found == kCodecs.end()) {
    return nullptr;
  }
  const bool has_record = has_configuration_record(codec);
  Owned<GstCaps> caps = caps_of(*found, has_record);
  gst_caps_set_simple(caps.get(), "width", G_TYPE_INT, codec.width, "height", G_TYPE_INT,
                      codec.height, nullptr);
  if (found->in_files != nullptr ? has_record : codec.extradata_size > 0) {
    const Owned<GstBuffer> headers(gst_buffer_new_memdup(codec.extradata, codec.extradata_size));
    gst_caps_set_simple(caps.get(), "codec_data", GST_TYPE_BUFFER, headers.get(), nullptr);
  }
  return caps;
}

Owned<GstCaps> caps_for_files() {
  Owned<GstCaps> all(gst_caps_new_empty());
  for (const Codec& codec : kCodecs) {
    gst_caps_append(all.get(), caps_of(codec, true).release());
  }
  return all;
}

void describe_packets(const GstCaps* caps, AVStream& stream) {
  const auto* found = std::ranges::find_if(kCodecs, [&](const Codec& each) {
    return gst_caps_can_intersect(caps_of(each, true).get(), caps) != FALSE;
  });
  const GstStructure* structure = gst_caps_get_structure(caps, 0);
  AVCodecParameters& codec = *stream.codecpar;
  if (found == kCodecs.end() ||
      gst_structure_get(structure, "width", G_TYPE_INT, &codec.width, "height", G_TYPE_INT,
                        &codec.height, nullptr) == FALSE) {
    refuse_input("The encoder does not say what codec and size it makes");
  }
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = found->id;
  codec.format = sampling_of(structure);
  if (const GValue* value = gst_structure_get_value(structure, "codec_data")) {
    GstBuffer* headers = gst_value_get_buffer(value);
    const gsize size = gst_buffer_get_size(headers);
    codec.extradata =
        static_cast<std::uint8_t*>(allocated(av_mallocz(size + AV_INPUT_BUFFER_PADDING_SIZE)));
    codec.extradata_size = static_cast<int>(gst_buffer_extract(headers, 0, codec.extradata, size));
  }
  label_stream(caps, stream);
}

}  // namespace cudafilters::media
