// What describes the picture stays true.
#include <gst/video/navigation.h>

#include "tests/support/backends.hpp"
#include "tests/support/copy_only_meta.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference.hpp"

namespace test::metadata_test {
namespace {

using Box = std::array<guint, 4>;

class Metadata : public BackendTest {
 protected:
  [[nodiscard]] Buffer frame() const { return make_buffer(Image(spec_)); }

  [[nodiscard]] Buffer through(const std::string& chain, Buffer buffer) const {
    const Harness harness(with_backend(chain));
    harness.set_input(spec_);
    return harness.pass(std::move(buffer));
  }

  [[nodiscard]] Box moved_region(const std::string& chain, Box box) const {
    Buffer in = frame();
    GstVideoRegionOfInterestMeta* region = gst_buffer_add_video_region_of_interest_meta(
        in.get(), "face", box[0], box[1], box[2], box[3]);
    region->id = 7;
    region->parent_id = 3;
    gst_video_region_of_interest_meta_add_param(region, gst_structure_new_empty("detection"));
    const Buffer out = through(chain, std::move(in));
    region = gst_buffer_get_video_region_of_interest_meta_id(out.get(), 7);
    if (region == nullptr) {
      return {};
    }
    EXPECT_EQ(region->parent_id, 3);
    EXPECT_STREQ(g_quark_to_string(region->roi_type), "face");
    EXPECT_NE(gst_video_region_of_interest_meta_get_param(region, "detection"), nullptr);
    return {region->x, region->y, region->w, region->h};
  }

  static void add_crop(GstBuffer* buffer, Box box) {
    GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(buffer);
    std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple_cat(box);
  }

  /// Chroma starts at the sample that covers the box's first pixel.
  static Image cropped(const Image& whole, Box box) {
    const auto [left, top, width, height] = box;
    Image window({whole.spec.format, static_cast<int>(width), static_cast<int>(height)});
    const GstVideoFormatInfo& format = whole.spec.description();
    for (std::size_t index = 0; index < window.components.size(); ++index) {
      Component& part = window.components[index];
      for (int y = 0; y < part.height; ++y) {
        for (int x = 0; x < part.width; ++x) {
          part.at(x, y) =
              whole.components[index].at(x + static_cast<int>(left >> format.w_sub[index]),
                                         y + static_cast<int>(top >> format.h_sub[index]));
        }
      }
    }
    return window;
  }

  Spec spec_{"RGBA", 16, 12};
};
FOR_EACH_BACKEND(Metadata);

TEST_P(Metadata, TimestampsFlagsAndUntaggedMetasCarryOver) {
  for (const char* chain : {"cudagray", "cudainvert", "cudaflip video-direction=90l"}) {
    Buffer in = frame();
    GST_BUFFER_PTS(in.get()) = 11;
    GST_BUFFER_DTS(in.get()) = 7;
    GST_BUFFER_DURATION(in.get()) = 5;
    GST_BUFFER_OFFSET(in.get()) = 3;
    GST_BUFFER_FLAG_SET(in.get(), GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_GAP);
    gst_buffer_add_reference_timestamp_meta(in.get(), parse_caps("timestamp/x-test").get(), 99, 0);
    const Buffer out = through(chain, std::move(in));
    EXPECT_EQ((std::array{out->pts, out->dts, out->duration, out->offset}),
              (std::array<guint64, 4>{11, 7, 5, 3}));
    EXPECT_TRUE(gst_buffer_has_flags(
        out.get(), static_cast<GstBufferFlags>(GST_BUFFER_FLAG_MARKER | GST_BUFFER_FLAG_GAP)));
    EXPECT_NE(gst_buffer_get_reference_timestamp_meta(out.get(), nullptr), nullptr);
  }
}

TEST_P(Metadata, RegionsTurnWithThePicture) {
  const Box box{2, 1, 4, 3};
  EXPECT_EQ(moved_region("cudavflip", box), (Box{2, 8, 4, 3}));
  EXPECT_EQ(moved_region("cudaflip video-direction=horiz", box), (Box{10, 1, 4, 3}));
  EXPECT_EQ(moved_region("cudaflip video-direction=180", box), (Box{10, 8, 4, 3}));
  EXPECT_EQ(moved_region("cudaflip video-direction=90r", box), (Box{8, 2, 3, 4}));
  EXPECT_EQ(moved_region("cudaflip video-direction=90l", box), (Box{1, 10, 3, 4}));
  EXPECT_EQ(moved_region("cudagray ! cudainvert", box), box);
  EXPECT_EQ(moved_region("cudavflip", {0, 0, 16, 12}), (Box{0, 0, 16, 12}));
  EXPECT_EQ(moved_region("cudaflip video-direction=90r", {0, 0, 16, 12}), (Box{0, 0, 12, 16}));
  EXPECT_EQ(moved_region("cudavflip", {14, 10, 5, G_MAXUINT}), (Box{14, 0, 2, 2}));
  EXPECT_EQ(moved_region("cudavflip", {0, 40, 5, 5}), Box{});
}

TEST_P(Metadata, ASmallerCropTurnsWithThePicture) {
  Buffer in = frame();
  add_crop(in.get(), {2, 1, 4, 3});
  const Buffer out = through("cudaflip video-direction=90r ! cudagray", std::move(in));
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(out.get());
  ASSERT_NE(crop, nullptr);
  EXPECT_EQ((Box{crop->x, crop->y, crop->width, crop->height}), (Box{8, 2, 3, 4}));
}

TEST_P(Metadata, ACropOfTheCapsSizeIsAppliedAndDropped) {
  Random random(1);
  for (const char* format : {"RGB", "NV12", "YUY2"}) {
    const Image whole = Image::noise({format, 24, 20}, random);
    const Image window = cropped(whole, {6, 4, 16, 12});
    const Harness harness(with_backend("cudavflip"));
    harness.set_input(window.spec);
    Buffer in = make_buffer(whole, Layout::usual(whole.spec));
    add_crop(in.get(), {6, 4, 16, 12});
    const Buffer out = harness.pass(std::move(in));
    EXPECT_EQ(gst_buffer_get_video_crop_meta(out.get()), nullptr);
    EXPECT_EQ(difference(harness.read(out), reference::flip(window)), "");

    in = make_buffer(whole, Layout::usual(whole.spec));
    add_crop(in.get(), {10, 4, 16, 12});
    EXPECT_EQ(harness.push(std::move(in)), GST_FLOW_ERROR);
    EXPECT_NE(harness.error_text().find("crop meta reaches outside"), std::string::npos);
  }
}

TEST_P(Metadata, ACropAtAnyPlaceIsAppliedUnlessDownstreamDoesThat) {
  Random random(2);
  for (const char* format : {"YUY2", "UYVY", "I420", "NV12", "GRAY8"}) {
    for (const Box box : {Box{3, 1, 16, 12}, Box{9, 2, 15, 11}, Box{0, 0, 24, 12}}) {
      const Image whole = Image::noise({format, 24, 14}, random);
      const Image window = cropped(whole, box);
      for (const std::string direction : {"identity", "vert", "90r"}) {
        const Harness harness(with_backend("cudaflip video-direction=" + direction));
        gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
        harness.set_input(window.spec);
        Buffer in = make_buffer(whole, Layout::usual(whole.spec));
        add_crop(in.get(), box);
        const Buffer out = harness.pass(std::move(in));
        const Image expected = reference::flip(window, direction);
        EXPECT_EQ(gst_buffer_get_video_crop_meta(out.get()), nullptr);
        EXPECT_EQ(gst_buffer_get_size(out.get()), expected.spec.info().size);
        EXPECT_EQ(difference(harness.read(out), expected), "") << format << direction << box[0];
      }
    }
  }
}

TEST_P(Metadata, PassthroughLeavesACropToWhoAskedForIt) {
  const Harness harness(with_backend("cudaflip"));
  gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_META_API_TYPE, nullptr);
  gst_harness_add_propose_allocation_meta(harness.get(), GST_VIDEO_CROP_META_API_TYPE, nullptr);
  harness.set_input(Spec{"YUY2", 16, 12});
  const Image whole({"YUY2", 24, 12});
  const Buffer in = make_buffer(whole, Layout::usual(whole.spec));
  add_crop(in.get(), {3, 0, 16, 12});
  EXPECT_EQ(harness.pass(Buffer(gst_buffer_ref(in.get()))).get(), in.get());
}

TEST_P(Metadata, TagsDecideWhichMetasSurvive) {
  const auto survives = [&](const std::string& tag, const char* chain) {
    Buffer in = frame();
    const std::string name = add_copy_only_meta(in.get(), tag);
    return gst_buffer_get_custom_meta(through(chain, std::move(in)).get(), name.c_str()) != nullptr;
  };
  EXPECT_TRUE(survives("orientation", "cudagray ! cudainvert"));
  EXPECT_TRUE(survives("size", "cudagray ! cudainvert"));
  EXPECT_FALSE(survives("colorspace", "cudainvert"));
  EXPECT_TRUE(survives("colorspace", "cudavflip"));
  EXPECT_FALSE(survives("orientation", "cudavflip"));
  EXPECT_FALSE(survives("memory", "cudavflip"));
}

#if GST_CHECK_VERSION(1, 28, 0)
TEST_P(Metadata, MetasThatCanMoveThemselvesGetAnExactMatrix) {
  static GstVideoRectangle box;
  if (gst_meta_get_info("TestMovingMeta") == nullptr) {
    std::array<const gchar*, 2> tags{GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
    const auto move = [](GstBuffer*, GstCustomMeta*, GstBuffer*, GQuark type, gpointer matrix,
                         gpointer) -> gboolean {
      EXPECT_TRUE(GST_VIDEO_META_TRANSFORM_IS_MATRIX(type) &&
                  gst_video_meta_transform_matrix_rectangle_clipped(
                      static_cast<GstVideoMetaTransformMatrix*>(matrix), &box));
      return TRUE;
    };
    gst_meta_register_custom("TestMovingMeta", tags.data(), move, nullptr, nullptr);
  }
  const auto moved = [&](GstVideoRectangle from) {
    box = from;
    Buffer in = frame();
    gst_buffer_add_custom_meta(in.get(), "TestMovingMeta");
    static_cast<void>(through("cudaflip video-direction=90r", std::move(in)));
    return std::array{box.x, box.y, box.w, box.h};
  };
  EXPECT_EQ(moved({2, 1, 4, 3}), (std::array{8, 2, 3, 4}));
  EXPECT_EQ(moved({0, 0, 16, 12}), (std::array{0, 0, 12, 16}));
}
#endif

TEST_P(Metadata, OverlaysAreOnlyOfferedUpstreamInPassthrough) {
  for (const std::string direction : {"identity", "vert"}) {
    const Harness harness(with_backend("cudaflip video-direction=" + direction));
    gst_harness_add_propose_allocation_meta(harness.get(),
                                            GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, nullptr);
    harness.set_input(spec_);
    const Owned<GstQuery> query(gst_query_new_allocation(parse_caps(spec_.caps()).get(), FALSE));
    ASSERT_TRUE(gst_pad_peer_query(harness.get()->srcpad, query.get()));
    EXPECT_EQ(gst_query_find_allocation_meta(
                  query.get(), GST_VIDEO_OVERLAY_COMPOSITION_META_API_TYPE, nullptr) != FALSE,
              direction == "identity");
  }
}

TEST_P(Metadata, PointerEventsGoBackToWhereThePixelCameFrom) {
  const auto upstream = [&](const std::string& direction) {
    const Harness harness(with_backend("cudaflip video-direction=" + direction));
    harness.set_input(spec_);
    gst_harness_push_upstream_event(
        harness.get(), gst_navigation_event_new_mouse_move(3, 2, GST_NAVIGATION_MODIFIER_NONE));
    std::array<double, 2> at{-1, -1};
    while (const Owned<GstEvent> event{gst_harness_try_pull_upstream_event(harness.get())}) {
      if (GST_EVENT_TYPE(event.get()) == GST_EVENT_NAVIGATION) {
        gst_navigation_event_get_coordinates(event.get(), &at.front(), &at.back());
      }
    }
    return at;
  };
  EXPECT_EQ(upstream("vert"), (std::array{3.0, 10.0}));
  EXPECT_EQ(upstream("horiz"), (std::array{13.0, 2.0}));
  EXPECT_EQ(upstream("90r"), (std::array{2.0, 9.0}));
  EXPECT_EQ(upstream("90l"), (std::array{14.0, 3.0}));
}

}  // namespace
}  // namespace test::metadata_test
