// Streams different frames as fast as a producer can overwrite its buffers.
#pragma once

#include <cstring>
#include <deque>
#include <functional>

#include "tests/support/harness.hpp"

namespace test::race {

/// Each pixel of a row holds the numbers of its frame and its row.
inline std::uint32_t stamp(int frame, int row) {
  return static_cast<std::uint32_t>((frame << 16) | row);
}

inline void draw(std::uint8_t* pixels, int stride, const Spec& spec, int frame) {
  for (std::ptrdiff_t row = 0; row < spec.height; ++row) {
    const std::uint32_t value = stamp(frame, static_cast<int>(row));
    std::uint8_t* first = pixels + (row * stride);
    std::memcpy(first, &value, sizeof value);
    for (int done = 4; done < 4 * spec.width; done *= 2) {
      std::memcpy(first + done, first, std::min(done, (4 * spec.width) - done));
    }
  }
}

/// Compares every byte of every output, two frames late, so that the check itself does not wait
/// for the GPU on the producer's behalf. `produce` returns an RGBA frame, flipped vertically.
inline int count_wrong_frames(const Spec& spec, int frames,
                              const std::function<Buffer(int frame)>& produce) {
  std::deque<Buffer> outputs;
  Bytes expected(spec.info().size);
  const int stride = 4 * spec.width;
  int wrong = 0;
  for (int frame = 0; frame < frames + 2; ++frame) {
    if (frame < frames) {
      outputs.push_back(produce(frame));
    }
    if (frame >= 2) {
      draw(&expected[expected.size() - stride], -stride, spec, frame - 2);
      const Mapped out(outputs.front().get(), GST_MAP_READ);
      const std::ptrdiff_t out_stride = layout_of(outputs.front().get(), spec).stride[0];
      bool right = true;
      for (std::ptrdiff_t row = 0; row < spec.height; ++row) {
        right = right &&
                std::memcmp(out.data() + (row * out_stride), &expected[row * stride], stride) == 0;
      }
      wrong += right ? 0 : 1;
    }
    if (outputs.size() > 2 || frame >= frames) {
      outputs.pop_front();
    }
  }
  return wrong;
}

}  // namespace test::race
