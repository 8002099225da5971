// Interlaced clips, and their way through a harness.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/harness.hpp"

namespace test {

using Clip = std::vector<Image>;

constexpr GstClockTime kFrameTime = 40 * GST_MSECOND;
constexpr const char* kTopFirst = ",interlace-mode=interleaved,field-order=top-field-first";

/// At 25 frames a second.
inline std::string clip_caps(const Spec& spec, const std::string& more = kTopFirst) {
  return spec.caps() + ",framerate=25/1" + more;
}

/// Noise that changes from frame to frame by anything from nothing to the whole range.
inline Clip moving_noise(const Spec& spec, int frames, Random& random) {
  const Image still = Image::noise(spec, random);
  Clip clip(frames, still);
  for (int index = 0; index < spec.components(); ++index) {
    const int max = spec.max(index);
    for (int x = 0; x < still.components[index].width; ++x) {
      const int motion = (2 * max) >> pick(random, 0, 7);
      const int flatness = pick(random, 0, 1) * pick(random, 0, 5);
      for (Image& frame : clip) {
        for (int y = 0; y < still.components[index].height; ++y) {
          const int value = (still.value(index, x, y) >> flatness) + pick(random, -motion, motion);
          frame.set_value(index, x, y, std::clamp(value, 0, max));
        }
      }
    }
  }
  return clip;
}

/// With a video meta, as interlaced caps imply another layout.
inline Buffer clip_buffer(const Image& image, int number, guint flags = 0) {
  Buffer buffer = make_buffer(image, Layout::usual(image.spec));
  GST_BUFFER_PTS(buffer.get()) = number * kFrameTime;
  GST_BUFFER_DURATION(buffer.get()) = kFrameTime;
  GST_BUFFER_FLAG_SET(buffer.get(), flags);
  return buffer;
}

inline void push_clip(const Harness& harness, const Clip& clip, guint flags = 0) {
  for (int number = 0; const Image& frame : clip) {
    EXPECT_EQ(harness.push(clip_buffer(frame, number++, flags)), GST_FLOW_OK)
        << harness.error_text();
  }
}

inline std::vector<Buffer> pull_all(const Harness& harness) {
  std::vector<Buffer> buffers;
  while (GstBuffer* buffer = gst_harness_try_pull(harness.get())) {
    buffers.emplace_back(buffer);
  }
  return buffers;
}

inline std::vector<Buffer> pull_to_end(const Harness& harness) {
  gst_harness_push_event(harness.get(), gst_event_new_eos());
  return pull_all(harness);
}

/// Empty if the buffers have those frames.
inline std::string difference(const std::vector<Buffer>& buffers, const Clip& expected) {
  if (buffers.size() != expected.size()) {
    return std::to_string(buffers.size()) + " frames, not " + std::to_string(expected.size());
  }
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const std::string wrong =
        difference(read_buffer(buffers[index].get(), expected[index].spec), expected[index]);
    if (!wrong.empty()) {
      return "frame " + std::to_string(index) + ": " + wrong;
    }
  }
  return "";
}

}  // namespace test
