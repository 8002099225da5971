// Runs the filters that keep their caps, through properties and caps alone.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference_colour.hpp"

namespace test {

/// All that caps say about a frame.
struct Stream {
  Spec spec;
  /// For YUV. If the matrix is stated, so is the range.
  GstVideoColorMatrix matrix = GST_VIDEO_COLOR_MATRIX_UNKNOWN;
  std::string site;
  bool interlaced = false;

  [[nodiscard]] std::string caps() const;
  [[nodiscard]] reference::Colour colour() const;
};

std::vector<std::string> filter_formats();
bool is_flat(const Component& component);

class FilterTest : public BackendTest {
 protected:
  using Decorate = std::function<void(GstBuffer*)>;

  /// With no stray bits, which a filter may keep or drop in a sample that it leaves alone.
  Image noise(const Spec& spec);
  /// One random colour.
  Image flat(const Spec& spec);
  /// In thousandths.
  double any_number(double low, double high);
  /// Any range, matrix and site that suit the format, stated or not.
  Stream any_stream(const std::string& format, int width, int height);
  /// Any format too, and a size that is tiny, middling, wide or tall.
  Stream any_stream();

  /// Passes a frame in some layout through one element. It must keep the caps, leave its input
  /// alone and its padding zero, and give the bytes of one CPU thread.
  Image filter(const std::string& line, const Stream& stream, const Image& in,
               const Decorate& decorate = {});
  Image filter(const std::string& line, const Image& in, const Decorate& decorate = {}) {
    return filter(line, {in.spec}, in, decorate);
  }

  /// The errors by the time of the first frame, which must not come out.
  static std::string start_error(const std::string& line, const std::string& caps, Buffer frame);
  static std::string start_error(const std::string& line, const Stream& stream = {{"RGB", 64, 48}});

  Random random_{71};
};

/// Whether the very buffer that goes in comes out.
bool passes_through(const Harness& harness, const Spec& spec);
Image pass_at_second(const Harness& harness, const Image& in, int second);

// A file is read on another thread. These pass the frame again and again, and give up after a
// minute.

/// The first output that is not `old`.
Image pass_until_change(const Harness& harness, const Image& in, const Image& old);
/// The first warning's text. Each output up to it, and the next, must be `old`.
std::string pass_until_warning(const Harness& harness, const Image& in, const Image& old);

}  // namespace test
