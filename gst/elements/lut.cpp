/**
 * SECTION:element-cudalut
 * @title: cudalut
 *
 * Grades colours by the 1D or 3D table in a `.cube` file.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudalut location=film.cube strength=0.8 ! cudavideoconvert !
 * autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include <array>
#include <optional>
#include <utility>

#include "core/files/cube.hpp"
#include "core/ops/lookup.hpp"
#include "gst/base/loader.hpp"
#include "gst/base/tuned_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

struct LutSettings {
  OptionalText location;
  Interpolation interpolation = Interpolation::tetrahedral;
  double strength = 1;
};
using LutRow = Property<LutSettings>;

constexpr std::array<GEnumValue, 3> kInterpolations{
    choice(Interpolation::tetrahedral, "tetrahedral", "Between four entries, which keeps grays"),
    choice(Interpolation::trilinear, "trilinear", "Between eight entries")};

constexpr std::array kLutProperties{
    LutRow::of<&LutSettings::location>({"location", "Location", "The .cube file"}),
    LutRow::of<&LutSettings::interpolation>({.name = "interpolation",
                                             .nick = "Interpolation",
                                             .blurb = "How to read between a 3D table's entries",
                                             .type_name = "GstCudaLutInterpolation",
                                             .values = kInterpolations.data()}),
    LutRow::of<&LutSettings::strength>(
        {"strength", "Strength", "The result's share, in a mix with the input", 0, 1}),
};

class Lut final : public TunedFilter<LutSettings, kLutProperties> {
 public:
  void configure(const VideoStream& in) override {
    TunedFilter::configure(in);
    loader_.play(reporter());
  }

  void stop() noexcept override {
    loader_.stop();
    tables_ = {};
  }

 private:
  const char* after_setting(std::string_view name, LutSettings& wanted) override {
    if (name == "location") {
      loader_.load([path = wanted.location] {
        return path ? LookupTables::of(Cube::from_file(*path)) : LookupTables{};
      });
    }
    return nullptr;
  }

  bool adopt_file() override {
    std::optional<LookupTables> loaded = loader_.take();
    if (loaded) {
      tables_ = std::move(*loaded);
    }
    return loaded.has_value();
  }

  [[nodiscard]] bool is_neutral() const override {
    return !tables_.entries || settings().strength == 0;
  }

  Operation plan(const FrameInfo& frame) override {
    return lookup_operation(frame.in.picture, tables_, settings().interpolation,
                            settings().strength);
  }

  Loader<LookupTables> loader_;
  LookupTables tables_;
};

constexpr FilterClass kLut{
    .type_name = "GstCudaLut",
    .long_name = "CUDA color lookup table",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Grades colors by the table in a .cube file",
};

}  // namespace

GType register_lut() {
  return register_filter<Lut>(kLut);
}

}  // namespace cudafilters
