/**
 * SECTION:element-cudablur
 * @title: cudablur
 *
 * Blurs, sharpens, pixelates or fills a picture, or only what is inside or outside some boxes. The
 * boxes are fixed, or come with each buffer as regions of interest.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudablur mode=pixelate region=inside boxes="40,40,120,90" !
 * cudavideoconvert ! autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/files/box_list.hpp"
#include "gst/base/tuned_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kMostBoxes = 4096;

struct Settings : BlurSettings {
  OptionalText boxes = "";
  OptionalText roi_type = "";
  std::vector<Box> last_good_boxes;
  std::optional<Error> boxes_fault;
};
using Row = Property<Settings>;

constexpr std::array<GEnumValue, 5> kModes{
    choice(BlurMode::gaussian, "gaussian", "A Gaussian blur"),
    choice(BlurMode::sharpen, "sharpen", "An unsharp mask"),
    choice(BlurMode::pixelate, "pixelate", "The mean of each block"),
    choice(BlurMode::fill, "fill", "One color")};
constexpr std::array<GEnumValue, 4> kRegions{
    choice(BlurRegion::all, "all", "The whole picture"),
    choice(BlurRegion::inside, "inside", "What is in a box"),
    choice(BlurRegion::outside, "outside", "What is in no box")};

constexpr std::array kProperties{
    Row::of<&Settings::mode>({.name = "mode",
                              .nick = "Mode",
                              .blurb = "What to do to the region",
                              .type_name = "GstCudaBlurMode",
                              .values = kModes.data()}),
    Row::of<&Settings::sigma>(
        {"sigma", "Sigma", "Of the Gaussian, in pixels", 0, Blur::kMostRadius / 3.0}),
    Row::of<&Settings::amount>({"amount", "Amount", "How much to sharpen", 0, 10}),
    Row::of<&Settings::block_size>({"block-size", "Block size",
                                    "An even number of pixels, to pixelate by", 2,
                                    Blur::kLargestBlock}),
    Row::of<&Settings::fill_argb>(
        {"color", "Color", "To fill with, as 0xAARRGGBB. Alpha is ignored"}),
    Row::of<&Settings::region>({.name = "region",
                                .nick = "Region",
                                .blurb = "Which pixels to treat",
                                .type_name = "GstCudaBlurRegion",
                                .values = kRegions.data()}),
    Row::of<&Settings::boxes>(
        {"boxes", "Boxes", "x,y,w,h;x,y,w,h, beside each buffer's regions of interest"}),
    Row::of<&Settings::roi_type>(
        {"roi-type", "ROI type", "Only regions of interest of this type. Empty means all"}),
};

class BlurFilter final : public TunedFilter<Settings, kProperties> {
 public:
  void stop() noexcept override { has_warned_ = false; }

  [[nodiscard]] bool needs_new_plan(const FrameInfo& frame) override {
    return TunedFilter::needs_new_plan(frame) || boxes_for(frame) != planned_;
  }

 private:
  /// Nothing stands for the whole frame.
  using Boxes = std::optional<std::vector<Rect>>;

  /// At once, so that a bad text cannot take the place of a good one that no frame has seen yet.
  const char* after_setting(std::string_view name, Settings& wanted) override {
    if (name == "boxes") {
      try {
        wanted.last_good_boxes = read_boxes(wanted.boxes.value_or(""));
        wanted.boxes_fault.reset();
      } catch (const Error& error) {
        wanted.boxes_fault = error;
      }
    }
    return nullptr;
  }

  void adopt(Settings& next) override {
    if (next.boxes_fault) {
      attempt([&] { throw Error(*next.boxes_fault); });
    }
    const auto check_blocks = [&] {
      if (next.block_size % 2 == 1) {
        throw Error(Error::Kind::bad_setting, "block-size must be even");
      }
    };
    if (!attempt(check_blocks)) {
      next.block_size = settings().block_size;
    }
  }

  [[nodiscard]] bool is_neutral() const override {
    const Settings& now = settings();
    return (now.mode == BlurMode::gaussian && now.sigma == 0) ||
           (now.mode == BlurMode::sharpen && (now.sigma == 0 || now.amount == 0));
  }

  Boxes boxes_for(const FrameInfo& frame) {
    if (settings().region == BlurRegion::all) {
      return std::nullopt;
    }
    const Picture& picture = frame.in.picture;
    std::vector<Rect> boxes = regions_of(frame.input, picture, settings().roi_type.value_or(""));
    if (boxes.size() + settings().last_good_boxes.size() > kMostBoxes) {
      if (!std::exchange(has_warned_, true)) {
        reporter().warn(
            Error(Error::Kind::bad_input, "A frame has more than " + std::to_string(kMostBoxes) +
                                              " boxes. Each such frame is treated as a whole"));
      }
      return std::nullopt;
    }
    for (const Box& box : settings().last_good_boxes) {
      boxes.push_back(box.within(picture.bounds()));
    }
    return boxes;
  }

  Operation plan(const FrameInfo& frame) override {
    planned_ = boxes_for(frame);
    BlurSettings now = settings();  // NOLINT(*-slicing)
    if (!planned_) {
      now.region = BlurRegion::all;
    }
    return blur_operation(frame.in.picture, now, planned_.value_or(std::vector<Rect>()),
                          frame.interlaced);
  }

  Boxes planned_;
  bool has_warned_ = false;
};

constexpr FilterClass kBlur{
    .type_name = "GstCudaBlur",
    .long_name = "CUDA blur",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Blurs, sharpens, pixelates or fills video, or regions of it",
    .create = make_filter<BlurFilter>,
    .install_properties = BlurFilter::install_properties,
};

}  // namespace

GType register_blur() {
  return register_filter_type(kBlur);
}

}  // namespace cudafilters
