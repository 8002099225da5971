#include "gst/caps/converted_size.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "gst/caps/caps.hpp"

namespace cudafilters {
namespace {

constexpr const char* kPixelField = "pixel-aspect-ratio";

struct Shape {
  int width;
  int height;
  Fraction pixel;
};

/// The shapes that a structure allows, and how near they come to a picture's.
class ShapeChooser {
 public:
  ShapeChooser(const GstStructure* allowed, const Shape& picture)
      : allowed_(allowed), picture_(picture) {}

  [[nodiscard]] Shape choose() const {
    const Shape near{nearest("width", picture_.width), nearest("height", picture_.height)};
    const Fraction ideal = pixel_for(near.width, near.height);
    if (near.width != picture_.width || near.height != picture_.height) {
      if (const std::optional<Shape> square = in_square_pixels(near)) {
        return *square;
      }
    }
    const Fraction pixel = nearest(ideal);
    if (gst_util_fraction_compare(pixel.numerator, pixel.denominator, ideal.numerator,
                                  ideal.denominator) == 0) {
      return {near.width, near.height, pixel};
    }
    const int width = rounded(near.height * display_ratio() / ratio(pixel));
    const int height = rounded(near.width * ratio(pixel) / display_ratio());
    const Shape by_height{nearest("width", width), near.height, pixel};
    const Shape by_width{near.width, nearest("height", height), pixel};
    if (is_fixed("height") || (!is_fixed("width") && by_height.width == width)) {
      return by_height;
    }
    if (is_fixed("width") || by_width.height == height) {
      return by_width;
    }
    if (!is_fixed(kPixelField)) {
      return {near.width, near.height, pixel};
    }
    // No size keeps the shape, so it is the one that is the smaller area off.
    const double off_by_width = 1.0 * near.width * std::abs(by_width.height - height);
    return off_by_width < 1.0 * near.height * std::abs(by_height.width - width) ? by_width
                                                                                : by_height;
  }

 private:
  static double ratio(Fraction fraction) {
    return static_cast<double>(std::max(fraction.numerator, 1)) / fraction.denominator;
  }
  /// Halves go up, also where division has left them a hair short.
  static int rounded(double size) {
    return static_cast<int>(std::clamp(std::floor(size + 0.5 + 1e-9), 1.0, double{G_MAXINT}));
  }

  [[nodiscard]] double display_ratio() const {
    return ratio(picture_.pixel) * picture_.width / picture_.height;
  }

  /// With one side of `near`, if the other is free to follow it.
  [[nodiscard]] std::optional<Shape> in_square_pixels(const Shape& near) const {
    const Fraction pixel = nearest(Fraction{});
    if (pixel.numerator != pixel.denominator) {
      return std::nullopt;
    }
    const int width = rounded(near.height * display_ratio());
    const int height = rounded(near.width / display_ratio());
    if (!is_fixed("width") && nearest("width", width) == width) {
      return Shape{width, near.height, pixel};
    }
    if (!is_fixed("height") && nearest("height", height) == height) {
      return Shape{near.width, height, pixel};
    }
    return std::nullopt;
  }

  /// The pixel shape that keeps the picture's at this size.
  [[nodiscard]] Fraction pixel_for(int width, int height) const {
    Fraction pixel = picture_.pixel;
    const auto multiply = [&](int numerator, int denominator) {
      return gst_util_fraction_multiply(pixel.numerator, pixel.denominator, numerator, denominator,
                                        &pixel.numerator, &pixel.denominator) != FALSE;
    };
    if (!multiply(picture_.width, width) || !multiply(height, picture_.height)) {
      gst_util_double_to_fraction(std::clamp(display_ratio() * height / width, 1e-9, 1e9),
                                  &pixel.numerator, &pixel.denominator);
    }
    return pixel;
  }

  [[nodiscard]] bool is_fixed(const char* field) const { return is_named(allowed_, field); }

  [[nodiscard]] int nearest(const char* field, int wanted) const {
    return nearest_allowed(allowed_, field, wanted);
  }

  [[nodiscard]] Fraction nearest(Fraction wanted) const {
    const Owned<GstStructure> trial = copy_of(allowed_);
    if (gst_structure_has_field(trial.get(), kPixelField) != FALSE) {
      gst_structure_fixate_field_nearest_fraction(trial.get(), kPixelField, wanted.numerator,
                                                  wanted.denominator);
      gst_structure_get_fraction(trial.get(), kPixelField, &wanted.numerator, &wanted.denominator);
    }
    return wanted;
  }

  const GstStructure* allowed_;
  Shape picture_;
};

}  // namespace

void fixate_size(GstStructure* structure, int width, int height, Fraction pixel) {
  const Shape shape = ShapeChooser(structure, {width, height, pixel}).choose();
  gst_structure_set(structure, "width", G_TYPE_INT, shape.width, "height", G_TYPE_INT, shape.height,
                    kPixelField, GST_TYPE_FRACTION, shape.pixel.numerator, shape.pixel.denominator,
                    nullptr);
}

}  // namespace cudafilters
