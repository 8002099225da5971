// What describes the picture follows cudavideoconvert's crop, turn, scale and borders.
#include <gmock/gmock.h>
#include <gst/video/navigation.h>

#include "tests/support/backends.hpp"
#include "tests/support/copy_only_meta.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_convert.hpp"

namespace test::convert_metas_test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

using Box = std::array<guint, 4>;

constexpr double kTolerance = 0.75;
/// Of 64x48 this leaves 32x48. In 128x96 that is doubled, and starts at column 32.
constexpr const char* kCropAndTurn = "left=8 right=8 top=4 bottom=12 video-direction=90r";

/// With square pixels, so that another shape gets borders.
std::string sized(int width, int height) {
  return "video/x-raw,pixel-aspect-ratio=1/1,width=" + std::to_string(width) +
         ",height=" + std::to_string(height);
}

void add_region(GstBuffer* buffer, int id, Box box) {
  gst_buffer_add_video_region_of_interest_meta(buffer, "face", box[0], box[1], box[2], box[3])->id =
      id;
}

std::optional<Box> region_of(const Buffer& buffer, int id) {
  const GstVideoRegionOfInterestMeta* region =
      gst_buffer_get_video_region_of_interest_meta_id(buffer.get(), id);
  if (region == nullptr) {
    return std::nullopt;
  }
  return Box{region->x, region->y, region->w, region->h};
}

void add_crop(GstBuffer* buffer, Box box) {
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer);
  std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple_cat(box);
}

/// Black, but for a white box.
Image painted(const Spec& spec, Box box) {
  Image image(spec);
  for (guint y = box[1]; y < box[1] + box[3]; ++y) {
    std::fill_n(&image.components[0].at(static_cast<int>(box[0]), static_cast<int>(y)), box[2],
                255);
  }
  return image;
}

class ConvertMetas : public BackendTest {
 protected:
  static std::string converting(const std::string& properties) {
    return with_backend("cudavideoconvert " + properties);
  }

  [[nodiscard]] Buffer frame() const { return make_buffer(Image(spec_)); }

  [[nodiscard]] Buffer through(const std::string& properties, const std::string& wanted,
                               Buffer buffer) const {
    const Harness harness(converting(properties), wanted);
    harness.set_input(spec_);
    return harness.pass(std::move(buffer));
  }

  [[nodiscard]] std::optional<Box> moved(const std::string& properties, const std::string& wanted,
                                         Box box) const {
    Buffer in = frame();
    add_region(in.get(), 1, box);
    return region_of(through(properties, wanted, std::move(in)), 1);
  }

  Spec spec_{"GRAY8", 64, 48};
  Random random_{61};
};
FOR_EACH_BACKEND(ConvertMetas);

TEST_P(ConvertMetas, TimestampsFlagsAndUntaggedMetasCarryOver) {
  Buffer in = frame();
  GST_BUFFER_PTS(in.get()) = 11;
  GST_BUFFER_DTS(in.get()) = 7;
  GST_BUFFER_DURATION(in.get()) = 5;
  GST_BUFFER_OFFSET(in.get()) = 3;
  GST_BUFFER_FLAG_SET(in.get(), GST_BUFFER_FLAG_MARKER);
  gst_buffer_add_reference_timestamp_meta(in.get(), parse_caps("timestamp/x-test").get(), 99, 0);
  const Buffer out = through(kCropAndTurn, sized(128, 96) + ",format=NV12", std::move(in));
  EXPECT_THAT((std::array{out->pts, out->dts, out->duration, out->offset}),
              ElementsAre(11, 7, 5, 3));
  EXPECT_TRUE(GST_BUFFER_FLAG_IS_SET(out.get(), GST_BUFFER_FLAG_MARKER));
  EXPECT_NE(gst_buffer_get_reference_timestamp_meta(out.get(), nullptr), nullptr);
}

TEST_P(ConvertMetas, ARegionFollowsAllFourStepsAndKeepsWhatItSays) {
  Buffer in = frame();
  add_region(in.get(), 6, {0, 0, 4, 4});  // Cropped away, which must not affect the next.
  add_region(in.get(), 7, {10, 6, 4, 3});
  GstVideoRegionOfInterestMeta* region =
      gst_buffer_get_video_region_of_interest_meta_id(in.get(), 7);
  region->parent_id = 3;
  gst_video_region_of_interest_meta_add_param(region, gst_structure_new_empty("detection"));

  const Buffer out = through(kCropAndTurn, sized(128, 96) + ",format=RGB", std::move(in));
  EXPECT_EQ(gst_buffer_get_n_meta(out.get(), GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE), 1U);
  ASSERT_EQ(region_of(out, 7), (Box{86, 4, 6, 8}));
  region = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 7);
  EXPECT_EQ(region->parent_id, 3);
  EXPECT_STREQ(g_quark_to_string(region->roi_type), "face");
  EXPECT_NE(gst_video_region_of_interest_meta_get_param(region, "detection"), nullptr);
}

TEST_P(ConvertMetas, ARegionStaysOnItsPixelsInEveryDirection) {
  const Box box{2, 9, 13, 5};
  for (const std::string direction : reference::kDirections) {
    // The crop is 50x40 and cuts the box. Either way up it is doubled.
    const Harness harness(
        converting("left=5 right=9 top=7 bottom=1 method=nearest video-direction=" + direction),
        sized(100, 100));
    harness.set_input(spec_);
    Buffer in = make_buffer(painted(spec_, box));
    add_region(in.get(), 1, box);
    const Buffer out = harness.pass(std::move(in));
    const std::optional<Box> region = region_of(out, 1);
    ASSERT_TRUE(region) << direction;
    const auto [x, y, width, height] = *region;
    ASSERT_TRUE(x + width <= 100 && y + height <= 100) << direction;
    EXPECT_EQ(width * height, 20U * 10U) << direction;
    EXPECT_EQ(difference(harness.read(out), painted({"GRAY8", 100, 100}, *region)), "")
        << direction;
  }
}

TEST_P(ConvertMetas, ARegionIsRoundedOutward) {
  const std::string third = sized(16, 16);
  EXPECT_EQ(moved("right=16", third, {4, 5, 3, 2}), (Box{1, 1, 2, 2}));
  EXPECT_EQ(moved("right=16", third, {4, 4, 1, 1}), (Box{1, 1, 1, 1}));
  EXPECT_EQ(moved("right=16", third, {3, 6, 9, 3}), (Box{1, 2, 3, 1}));
  EXPECT_EQ(moved("right=16 video-direction=180", third, {4, 5, 3, 2}), (Box{13, 13, 2, 2}));
  // A box around the whole picture does not grow into the borders.
  EXPECT_EQ(moved("", sized(49, 49), {0, 0, 64, 48}), (Box{0, 6, 49, 36}));
  EXPECT_EQ(moved("", "video/x-raw,format=I420", {5, 7, 9, 3}), (Box{5, 7, 9, 3}));
}

TEST_P(ConvertMetas, ARegionIsClippedToTheCropOrDropped) {
  const std::string crop = "left=8 right=8 top=4 bottom=12";
  EXPECT_EQ(moved(crop, "", {0, 0, 9, 5}), (Box{0, 0, 1, 1}));
  EXPECT_EQ(moved(crop, "", {50, 30, G_MAXUINT, G_MAXUINT}), (Box{42, 26, 6, 6}));
  EXPECT_EQ(moved(crop, sized(48, 48), {0, 0, 64, 48}), (Box{0, 8, 48, 32}));
  // A detector stores a corner left of the picture as a negative number.
  EXPECT_EQ(moved(crop, "", {static_cast<guint>(-3), 10, 20, 5}), (Box{0, 6, 9, 5}));
  for (const Box outside : {Box{0, 10, 8, 5}, Box{56, 10, 8, 5}, Box{10, 0, 5, 4},
                            Box{10, 36, 5, 5}, Box{G_MAXINT, 10, G_MAXUINT, 5}}) {
    EXPECT_EQ(moved(crop, sized(48, 48), outside), std::nullopt) << outside[0] << ' ' << outside[1];
  }
}

TEST_P(ConvertMetas, ACropMetaOfTheCapsSizeComesBeforeTheProperties) {
  const Image whole = Image::noise({"NV12", 80, 60}, random_);
  const Spec spec{"RGB", 40, 30};
  const Harness harness(converting("left=3 bottom=5 add-borders=false"), spec.caps());
  harness.set_input(Spec{"NV12", 64, 48});
  Buffer in = make_buffer(whole, Layout::usual(whole.spec));
  add_crop(in.get(), {6, 4, 64, 48});
  const Buffer out = harness.pass(std::move(in));
  EXPECT_EQ(gst_buffer_get_video_crop_meta(out.get()), nullptr);
  EXPECT_EQ(
      difference(harness.read(out),
                 reference::convert(whole, spec, {.left = 9, .right = 10, .top = 4, .bottom = 13}),
                 kTolerance),
      "");
}

TEST_P(ConvertMetas, ASmallerCropMetaMovesWithThePicture) {
  Buffer in = frame();
  add_crop(in.get(), {10, 6, 4, 3});
  const Buffer out = through(kCropAndTurn, sized(128, 96), std::move(in));
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(out.get());
  ASSERT_NE(crop, nullptr);
  EXPECT_EQ((Box{crop->x, crop->y, crop->width, crop->height}), (Box{86, 4, 6, 8}));
}

TEST_P(ConvertMetas, AMetaThatCanOnlyBeCopiedIsDroppedOnceItIsUntrue) {
  const auto survives = [&](const std::string& tag, const char* properties,
                            const std::string& wanted) {
    Buffer in = frame();
    const std::string name = add_copy_only_meta(in.get(), tag);
    return gst_buffer_get_custom_meta(through(properties, wanted, std::move(in)).get(),
                                      name.c_str()) != nullptr;
  };
  const std::string rgb = "video/x-raw,format=RGB";
  EXPECT_TRUE(survives("size", "", rgb));
  EXPECT_TRUE(survives("orientation", "", rgb));
  EXPECT_FALSE(survives("colorspace", "", rgb));
  EXPECT_FALSE(survives("size", "", sized(32, 24)));
  EXPECT_FALSE(survives("size", "left=2", ""));
  EXPECT_FALSE(survives("orientation", "video-direction=horiz", ""));
}

#if GST_CHECK_VERSION(1, 28, 0)
TEST_P(ConvertMetas, MetasThatMoveThemselvesGetAllFourSteps) {
  static GstVideoRectangle box;
  if (gst_meta_get_info("TestConvertMovingMeta") == nullptr) {
    std::array<const gchar*, 3> tags{GST_META_TAG_VIDEO_SIZE_STR,
                                     GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
    const auto move = [](GstBuffer*, GstCustomMeta*, GstBuffer*, GQuark type, gpointer matrix,
                         gpointer) -> gboolean {
      EXPECT_TRUE(GST_VIDEO_META_TRANSFORM_IS_MATRIX(type) &&
                  gst_video_meta_transform_matrix_rectangle_clipped(
                      static_cast<GstVideoMetaTransformMatrix*>(matrix), &box));
      return TRUE;
    };
    gst_meta_register_custom("TestConvertMovingMeta", tags.data(), move, nullptr, nullptr);
  }
  box = {10, 6, 4, 3};
  Buffer in = frame();
  gst_buffer_add_custom_meta(in.get(), "TestConvertMovingMeta");
  static_cast<void>(through(kCropAndTurn, sized(128, 96), std::move(in)));
  EXPECT_THAT((std::array{box.x, box.y, box.w, box.h}), ElementsAre(86, 4, 6, 8));
}
#endif

TEST_P(ConvertMetas, MetasThatScaleThemselvesAreToldBothSizes) {
  static std::array<int, 4> sizes;
  if (gst_meta_get_info("TestConvertScalingMeta") == nullptr) {
    std::array<const gchar*, 3> tags{GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR, nullptr};
    const auto scale = [](GstBuffer*, GstCustomMeta*, GstBuffer*, GQuark type, gpointer data,
                          gpointer) -> gboolean {
      if (!GST_VIDEO_META_TRANSFORM_IS_SCALE(type)) {
        return FALSE;
      }
      const auto [from, to] = *static_cast<GstVideoMetaTransform*>(data);
      sizes = {from->width, from->height, to->width, to->height};
      return TRUE;
    };
    gst_meta_register_custom("TestConvertScalingMeta", tags.data(), scale, nullptr, nullptr);
  }
  sizes = {};
  Buffer in = frame();
  gst_buffer_add_custom_meta(in.get(), "TestConvertScalingMeta");
  static_cast<void>(through("", sized(32, 24), std::move(in)));
  EXPECT_THAT(sizes, ElementsAre(64, 48, 32, 24));
}

TEST_P(ConvertMetas, OverlaysAreOnlyOfferedUpstreamInPassthrough) {
  const auto offered = [&](const char* properties, const std::string& wanted) {
    const Harness harness(converting(properties), wanted);
    gst_harness_add_propose_allocation_meta(harness.get(),
                                            GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, nullptr);
    harness.set_input(spec_);
    const Owned<GstQuery> query(gst_query_new_allocation(parse_caps(spec_.caps()).get(), FALSE));
    EXPECT_TRUE(gst_pad_peer_query(harness.get()->srcpad, query.get()));
    return gst_query_find_allocation_meta(query.get(), GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE,
                                          nullptr) != FALSE;
  };
  EXPECT_TRUE(offered("", ""));
  EXPECT_FALSE(offered("left=2", ""));
  EXPECT_FALSE(offered("video-direction=vert", ""));
  EXPECT_FALSE(offered("", sized(64, 64)));
}

TEST_P(ConvertMetas, PointerEventsGoBackToWhereThePixelCameFrom) {
  const auto upstream = [&](const char* properties, const std::string& wanted, double x, double y) {
    const Harness harness(converting(properties), wanted);
    static_cast<void>(harness.pass(Image(spec_)));
    gst_harness_push_upstream_event(
        harness.get(), gst_navigation_event_new_mouse_move(x, y, GST_NAVIGATION_MODIFIER_NONE));
    std::array<double, 2> at{-1, -1};
    while (const Owned<GstEvent> event{gst_harness_try_pull_upstream_event(harness.get())}) {
      if (GST_EVENT_TYPE(event.get()) == GST_EVENT_NAVIGATION) {
        gst_navigation_event_get_coordinates(event.get(), &at.front(), &at.back());
      }
    }
    return at;
  };
  const auto at = [](double x, double y) {
    return ElementsAre(DoubleNear(x, 1e-6), DoubleNear(y, 1e-6));
  };
  EXPECT_THAT(upstream("", "", 3, 2), at(3, 2));
  EXPECT_THAT(upstream("left=5 top=7", "", 3, 2), at(8, 9));
  EXPECT_THAT(upstream("right=4 video-direction=horiz", "", 3, 2), at(57, 2));
  EXPECT_THAT(upstream("", sized(128, 96), 3, 2), at(1.5, 1));
  EXPECT_THAT(upstream("", sized(32, 32), 3, 6), at(6, 4));
  EXPECT_THAT(upstream("add-borders=false", sized(32, 32), 3, 6), at(6, 9));
  EXPECT_THAT(upstream(kCropAndTurn, sized(128, 96), 86, 4), at(10, 9));
}

using ConvertFields = ConvertMetas;
FOR_EACH_BACKEND(ConvertFields);

constexpr const char* kInterleaved = ",interlace-mode=interleaved";

TEST_P(ConvertFields, NeitherFieldLeaksIntoTheOther) {
  Image in({"I420", 16, 24});
  for (Component& component : in.components) {
    std::ranges::generate(component.words, [&, index = 0]() mutable {
      return index++ / component.width % 2 == 0 ? 40 : 200;
    });
  }
  for (const Spec& spec : {Spec{"NV12", 16, 12}, Spec{"YUY2", 16, 24}, Spec{"Y444", 10, 50}}) {
    const Harness harness(converting(""), spec.caps());
    harness.set_input(in.spec.caps() + kInterleaved);
    for (const Component& component : harness.read(harness.pass(make_buffer(in))).components) {
      for (int y = 0; y < component.height; ++y) {
        ASSERT_EQ(component.at(3, y), y % 2 == 0 ? 40 : 200) << spec << " row " << y;
      }
    }
    EXPECT_EQ(harness.output_field("interlace-mode"), "interleaved");
  }
}

TEST_P(ConvertFields, AreResampledOneByOne) {
  const std::array formats{"I420", "NV12", "UYVY", "v210", "RGBA"};
  for (int round = 0; round < 40; ++round) {
    const Image in =
        Image::noise({pick_from(random_, formats), 18, 4 * pick(random_, 2, 8)}, random_);
    const Spec spec{pick_from(random_, formats), pick(random_, 8, 17), 4 * pick(random_, 1, 8)};
    reference::ConvertOptions options{
        .top = pick(random_, 0, 3),
        .bottom = pick(random_, 0, 4),
        .direction = pick_from(random_, std::array{"identity", "horiz", "vert", "180"}),
        .method =
            pick_from(random_, std::array{"nearest", "area", "bilinear", "bicubic", "lanczos"}),
        .interlaced = true};
    options.picture = reference::picture_within_borders(in.spec, spec, options);
    const std::string properties =
        "top=" + std::to_string(options.top) + " bottom=" + std::to_string(options.bottom) +
        " video-direction=" + options.direction + " method=" + options.method;
    const Harness harness(converting(properties), spec.caps() + ",pixel-aspect-ratio=1/1");
    harness.set_input(in.spec.caps() + kInterleaved);
    EXPECT_EQ(difference(harness.read(harness.pass(make_buffer(in))),
                         reference::convert(in, spec, options), kTolerance),
              "")
        << in.spec << ' ' << properties;
  }
}

TEST_P(ConvertFields, InAMixedStreamEachBuffersFlagCounts) {
  const Spec spec{"RGB", 12, 20};
  const Harness harness(converting("add-borders=false"), spec.caps());
  harness.set_input(Spec{"NV12", 16, 32}.caps() + ",interlace-mode=mixed");
  for (const bool interlaced : {false, true, true, false, true}) {
    const Image in = Image::noise({"NV12", 16, 32}, random_);
    Buffer buffer = make_buffer(in);
    GST_BUFFER_FLAG_SET(buffer.get(), interlaced ? GST_VIDEO_BUFFER_FLAG_INTERLACED : 0);
    buffer = harness.pass(std::move(buffer));
    EXPECT_EQ(difference(harness.read(buffer),
                         reference::convert(in, spec, {.interlaced = interlaced}), kTolerance),
              "")
        << interlaced;
    EXPECT_EQ(GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_INTERLACED), interlaced);
  }
}

TEST_P(ConvertFields, TheirOrderSwapsWhenTheTopFieldLandsOnOddRows) {
  // Of a stream whose top field is first, by its caps or else by its flag.
  const auto order = [&](const char* properties, const std::string& wanted, bool in_caps) {
    const Harness harness(converting(properties), wanted);
    harness.set_input(spec_.caps() + kInterleaved +
                      (in_caps ? ",field-order=top-field-first" : ""));
    Buffer buffer = frame();
    GST_BUFFER_FLAG_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF);
    buffer = harness.pass(std::move(buffer));
    return harness.output_field("field-order") +
           (GST_BUFFER_FLAG_IS_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF) ? " TFF" : "");
  };
  for (const auto& [properties, wanted, swaps] :
       std::vector<std::tuple<const char*, std::string, bool>>{
           {"top=2 bottom=1", "", false},
           {"top=1", "", true},
           {"video-direction=vert", "", true},
           {"video-direction=vert top=1", "", true},
           {"video-direction=180 bottom=1", "", false},
           {"", sized(32, 24), false},
           {"", sized(64, 52), false},
           {"", sized(64, 50), true},
           {"top=1 bottom=1", sized(64, 48), false}}) {
    SCOPED_TRACE(properties + (" ! " + wanted));
    EXPECT_EQ(order(properties, wanted, true),
              swaps ? "bottom-field-first" : "top-field-first TFF");
    EXPECT_EQ(order(properties, wanted, false), swaps ? "" : " TFF");
  }
}

TEST_P(ConvertFields, CannotBeTurnedOnTheirSide) {
  const auto error = [&](const std::string& direction, const std::string& mode, bool flag) {
    const Harness harness(converting("video-direction=" + direction));
    harness.set_input(spec_.caps() + ",interlace-mode=" + mode);
    Buffer buffer = frame();
    GST_BUFFER_FLAG_SET(buffer.get(), flag ? GST_VIDEO_BUFFER_FLAG_INTERLACED : 0);
    const GstFlowReturn result = harness.push(std::move(buffer));
    EXPECT_EQ(result == GST_FLOW_OK, harness.errors().empty());
    return harness.error_text();
  };
  for (const char* direction : {"90r", "90l", "ul-lr", "ur-ll"}) {
    EXPECT_THAT(error(direction, "interleaved", false),
                HasSubstr("put cudavideodeinterlace first"));
    EXPECT_THAT(error(direction, "mixed", true), HasSubstr("put cudavideodeinterlace first"));
    EXPECT_EQ(error(direction, "mixed", false), "");
  }
}

TEST_P(ConvertMetas, ItsNoteLeadsBackToTheTurnedInputUntilThePictureMovesAgain) {
  const auto note_after = [](const std::string& chain) {
    const Harness harness(with_backend(chain), sized(128, 96));
    harness.set_input(Spec{"RGB", 80, 48});
    const Buffer out = harness.pass(make_buffer(Image({"RGB", 80, 48})));
    std::vector<double> numbers;
    if (GstCustomMeta* meta = gst_buffer_get_custom_meta(out.get(), "GstCudaPlacementMeta")) {
      for (const char* name : {"scale-x", "scale-y", "offset-x", "offset-y"}) {
        gst_structure_get_double(gst_custom_meta_get_structure(meta), name,
                                 &numbers.emplace_back());
      }
    }
    return numbers;
  };
  const std::string converter = "cudavideoconvert " + std::string(kCropAndTurn) + " right=24";
  // The bottom margin has become the left one, and the left one the top.
  EXPECT_THAT(note_after(converter + " note-placement=true ! cudainvert"),
              ElementsAre(0.5, 0.5, 12 - 16, 8));
  EXPECT_THAT(note_after(converter + " note-placement=true ! cudavflip"), ElementsAre());
  EXPECT_THAT(note_after(converter), ElementsAre());
}

}  // namespace
}  // namespace test::convert_metas_test
