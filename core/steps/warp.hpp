// The step that takes each sample from where a map says, between the four around that place.
#pragma once

#include <array>

#include "core/image/layout.hpp"
#include "core/steps/lens_map.hpp"
#include "core/steps/opacity.hpp"

namespace cudafilters {

struct Warp {
  static constexpr const char* kName = "warp";
  static constexpr int kPlanes = kMaxPlanes;

  Layout layout;
  int width = 0;
  int height = 0;
  Point<float> chroma_origin{};  ///< The first subsampled sample's site, in pixels.
  std::array<float, kComponents> border{};
  LensMap map;
  Opacity opacity;

  /// Those of a place's four taps, each times its alpha.
  template <class Number>
  struct Weights {
    std::array<Number, 4> of_taps;
    Number reciprocal;  ///< As in Opacity.

    [[nodiscard]] CUDAFILTERS_ARITHMETIC Number mean(const std::array<Number, 4>& taps) const {
      return (((taps[0] * of_taps[0]) + (taps[1] * of_taps[1])) +
              ((taps[2] * of_taps[2]) + (taps[3] * of_taps[3]))) *
             reciprocal;
    }
  };

  /// Among a component's samples. The upper left one is from -1 to one past the last.
  template <class Number>
  struct Place {
    Point<Number> first;
    Point<Number> share;

    [[nodiscard]] CUDAFILTERS_ARITHMETIC Number between(const std::array<Number, 4>& taps) const {
      return mixed(mixed(taps[0], taps[1], share.x), mixed(taps[2], taps[3], share.x), share.y);
    }

    [[nodiscard]] CUDAFILTERS_ARITHMETIC Weights<Number> weights(
        const std::array<Number, 4>& alphas, float full) const {
      const Point<Number> rest{constant<Number>(1) - share.x, constant<Number>(1) - share.y};
      const std::array own{alphas[0] * (rest.x * rest.y), alphas[1] * (share.x * rest.y),
                           alphas[2] * (rest.x * share.y), alphas[3] * (share.x * share.y)};
      const Number least = lesser(lesser(alphas[0], alphas[1]), lesser(alphas[2], alphas[3]));
      return {own, Opacity::reciprocal((own[0] + own[1]) + (own[2] + own[3]), least, full)};
    }
  };

  /// As in Opacity, for a tap of a component that is outside the picture.
  [[nodiscard]] constexpr float border_alpha(const Component& colour) const {
    return border[kAlpha] * (colour.shift_x > 0 ? 4.0F : 1.0F);
  }

  /// The pixel at which a subsampled sample lies.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Point<Number> site_of_block(
      const Point<Number>& block) const {
    return {(block.x * 2.0F) + chroma_origin.x,
            (block.y * (layout[1].shift_y == 1 ? 2.0F : 1.0F)) + chroma_origin.y};
  }

  /// The other way round.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Point<Number> among_blocks(const Point<Number>& at) const {
    return {(at.x + -chroma_origin.x) * 0.5F,
            (at.y + -chroma_origin.y) * (layout[1].shift_y == 1 ? 0.5F : 1.0F)};
  }

  /// For any point among a component's samples.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Place<Number> place_of(const Point<Number>& at,
                                                              const Component& component) const {
    return inner_place_of(Point{near_picture(at.x, component.columns(width)),
                                near_picture(at.y, component.rows(height))});
  }

  /// The same for one that is known to be in the picture.
  template <class Number>
  static CUDAFILTERS_ARITHMETIC Place<Number> inner_place_of(const Point<Number>& at) {
    const Point<Number> first{rounded_down(at.x), rounded_down(at.y)};
    return {first, {at.x - first.x, at.y - first.y}};
  }

  /// For a component with a sample at each pixel.
  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Place<Number> source_of_pixel(
      const Point<Number>& pixel) const {
    return place_of(map(pixel), Component{});
  }

  template <class Number>
  [[nodiscard]] CUDAFILTERS_ARITHMETIC Place<Number> source_of_block(
      const Point<Number>& block) const {
    return place_of(among_blocks(map(site_of_block(block))), layout[1]);
  }

 private:
  /// A NaN goes to the border too.
  template <class Number>
  static CUDAFILTERS_ARITHMETIC Number near_picture(const Number& at, int size) {
    const auto before = constant<Number>(-1);
    return lesser(if_less(before, at, at, before), constant<Number>(static_cast<float>(size)));
  }
};

}  // namespace cudafilters
