// The properties of cudablur.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/image/box.hpp"
#include "core/ops/blur.hpp"
#include "gst/base/property_table.hpp"
#include "gst/metas/detection.hpp"

namespace cudafilters::blur_properties {

enum class RegionChoice { all, inside, outside, automatic };

struct Settings {
  BlurMode mode = BlurMode::gaussian;
  double sigma = -1;
  double amount = BlurSettings{}.amount;
  int block_size = 0;
  std::uint32_t fill_argb = BlurSettings{}.fill_argb;
  RegionChoice region = RegionChoice::automatic;
  OptionalText boxes = "";
  OptionalText roi_type = "";
  double hold = 0.5;
  double margin = 0.15;

  std::vector<Box> last_good_boxes;
  std::optional<Error> boxes_fault;
  LabelFilter labels;

  [[nodiscard]] BlurRegion region_in_use() const {
    if (region == RegionChoice::automatic) {
      const bool names_boxes = !last_good_boxes.empty() || !roi_type.value_or("").empty();
      return names_boxes ? BlurRegion::inside : BlurRegion::all;
    }
    if (region == RegionChoice::all) {
      return BlurRegion::all;
    }
    return region == RegionChoice::inside ? BlurRegion::inside : BlurRegion::outside;
  }
  [[nodiscard]] bool chooses_strength() const {
    return (mode == BlurMode::gaussian && sigma < 0) ||
           (mode == BlurMode::pixelate && block_size == 0);
  }
};
using Row = Property<Settings>;

inline constexpr std::array<GEnumValue, 5> kModes{
    choice(BlurMode::gaussian, "gaussian", "A Gaussian blur"),
    choice(BlurMode::sharpen, "sharpen", "An unsharp mask"),
    choice(BlurMode::pixelate, "pixelate", "The mean of each block"),
    choice(BlurMode::fill, "fill", "One color")};
inline constexpr std::array<GEnumValue, 5> kRegions{
    choice(RegionChoice::all, "all", "The whole picture"),
    choice(RegionChoice::inside, "inside", "What is in a box"),
    choice(RegionChoice::outside, "outside", "What is in no box"),
    choice(RegionChoice::automatic, "auto",
           "Inside if boxes or roi-type is set, and otherwise all")};

// No number that hides more is out of range, since GLib would leave the weaker one in its place.
inline constexpr std::array kProperties{
    Row::of<&Settings::mode>({.name = "mode",
                              .nick = "Mode",
                              .blurb = "What to do to the region",
                              .type_name = "GstCudaBlurMode",
                              .values = kModes.data()}),
    Row::of<&Settings::sigma>(
        {"sigma", "Sigma",
         "Of the Gaussian, in pixels. Beyond 1024 it counts as that, and -1 chooses", -1,
         G_MAXDOUBLE}),
    Row::of<&Settings::amount>({"amount", "Amount", "How much to sharpen", 0, 10}),
    Row::of<&Settings::block_size>({"block-size", "Block size",
                                    "Pixels to pixelate by, rounded up to even. 0 chooses", 0,
                                    G_MAXINT}),
    Row::of<&Settings::fill_argb>(
        {"color", "Color", "To fill with, as 0xAARRGGBB. Alpha is ignored"}),
    Row::of<&Settings::region>({.name = "region",
                                .nick = "Region",
                                .blurb = "Which pixels to treat",
                                .type_name = "GstCudaBlurRegion",
                                .values = kRegions.data()}),
    Row::of<&Settings::boxes>(
        {"boxes", "Boxes", "x,y,w,h;x,y,w,h, beside each buffer's detected boxes"}),
    Row::of<&Settings::roi_type>(
        {"roi-type", "ROI type",
         "Only detected boxes with this label, in any case. Empty means all"}),
    Row::of<&Settings::hold>({"hold", "Hold",
                              "Seconds that a detected box stays hidden after its frame", 0,
                              G_MAXDOUBLE}),
    Row::of<&Settings::margin>(
        {"margin", "Margin", "The share of its size that a detected box is hidden beyond each side",
         0, G_MAXDOUBLE}),
};

}  // namespace cudafilters::blur_properties
