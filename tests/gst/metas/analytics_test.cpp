// The boxes of analytics metas follow the picture, and are hidden, as regions of interest are.
#include <gmock/gmock.h>

#include <numbers>

#include "tests/support/filter_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/regions.hpp"

namespace test::analytics_test {
namespace {

class Analytics : public FilterTest {
 protected:
  [[nodiscard]] Buffer through(const std::string& line, Buffer buffer) const {
    const Harness harness(with_backend(line + " ! identity"));
    harness.set_input(in_.spec);
    return harness.pass(std::move(buffer));
  }

  Image in_ = noise({"RGB", 64, 48});
};
FOR_EACH_BACKEND(Analytics);

#ifdef HAVE_ANALYTICS

using testing::ElementsAre;
using Corners = std::array<gint, 4>;

std::vector<Corners> detections_in(GstBuffer* buffer) {
  std::vector<Corners> boxes;
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer);
  gpointer position = nullptr;
  GstAnalyticsODMtd entry{};
  while (meta != nullptr &&
         gst_analytics_relation_meta_iterate(meta, &position, gst_analytics_od_mtd_get_mtd_type(),
                                             &entry) != FALSE) {
    auto& [x, y, width, height] = boxes.emplace_back();
    gst_analytics_od_mtd_get_location(&entry, &x, &y, &width, &height, nullptr);
  }
  return boxes;
}

std::vector<Corners> regions_in(GstBuffer* buffer) {
  std::vector<Corners> boxes;
  gpointer position = nullptr;
  while (const GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &position, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<const GstVideoRegionOfInterestMeta*>(meta);
    boxes.push_back({static_cast<gint>(region.x), static_cast<gint>(region.y),
                     static_cast<gint>(region.w), static_cast<gint>(region.h)});
  }
  return boxes;
}

TEST_P(Analytics, DetectionsGoWhereRegionsOfInterestGo) {
  std::vector<std::string> lines{
      "cudagray", "cudavideoconvert left=21 top=9",
      "cudavideoconvert ! video/x-raw,width=33,height=91,pixel-aspect-ratio=1/1",
      "cudavideoconvert right=20 video-direction=90l ! video/x-raw,width=100,height=77",
      "cudalens intrinsics=\"52,50,30.7,24.2\" distortion=\"-0.1,0.02,0,0\" zoom=1.5"};
  if (on_device()) {
    lines.emplace_back("cudakernel output-width=100 output-height=31");
  }
  for (const std::string direction : reference::kDirections) {
    lines.push_back("cudaflip video-direction=" + direction);
  }
  const Boxes boxes{{1, 1, 4, 3}, {25, 17, 13, 9}, {-5, 30, 40, 99}, {0, 0, 64, 48}, {90, 0, 5, 5}};
  for (const std::string& line : lines) {
    const Harness harness(with_backend(line + " ! identity"));
    harness.set_input(in_.spec);
    // The pool's buffers come round again.
    for (std::size_t count = boxes.size(); count > 1; --count) {
      const Boxes some(boxes.begin(), boxes.begin() + static_cast<int>(count));
      Buffer in = make_buffer(in_);
      add_regions(in.get(), some);
      add_detections(in.get(), some);
      const Buffer out = harness.pass(std::move(in));
      EXPECT_FALSE(regions_in(out.get()).empty()) << line;
      EXPECT_EQ(detections_in(out.get()), regions_in(out.get())) << line;
      EXPECT_EQ(gst_buffer_get_n_meta(out.get(), GST_ANALYTICS_RELATION_META_API_TYPE), 1U);
    }
  }
}

TEST_P(Analytics, ATensorHasThemWithinItsCropMeta) {
  Pipeline pipeline(with_backend("appsrc caps=\"" + Spec{"RGB", 32, 24}.caps() +
                                 "\" ! cudatensorsink sync=false"));
  ASSERT_TRUE(pipeline.play());
  Buffer in = make_buffer(in_, Layout::usual(in_.spec));
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(in.get());
  std::tie(crop->x, crop->y, crop->width, crop->height) = std::tuple(10, 6, 32, 24);
  add_detections(in.get(), {{0, 0, 5, 5}, {8, 8, 6, 40}});
  gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("appsrc")), in.release());
  const Sample sample = pipeline.pull("cudatensorsink");
  ASSERT_TRUE(sample);
  EXPECT_THAT(detections_in(gst_sample_get_buffer(sample.get())),
              ElementsAre(Corners{0, 2, 4, 22}));
}

TEST_P(Analytics, IdsLabelsOtherEntriesAndRelationsOutliveADroppedDetection) {
  Buffer in = make_buffer(in_);
  add_detections(in.get(), {{0, 0, 4, 4}, {30, 10, 8, 8}}, "person");
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(in.get());
  GstAnalyticsClsMtd kind{};
  gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.5F, g_quark_from_string("adult"), &kind);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, 1, kind.id);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_IS_PART_OF, kind.id, 1);
  gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_CONTAIN, 1, 0);

  const Buffer out = through("cudavideoconvert left=10 ! cudavflip ! cudagray", std::move(in));
  EXPECT_THAT(detections_in(out.get()), ElementsAre(Corners{20, 30, 8, 8}));
  meta = gst_buffer_get_analytics_relation_meta(out.get());
  GstAnalyticsODMtd person{};
  ASSERT_TRUE(gst_analytics_relation_meta_get_od_mtd(meta, 1, &person));
  EXPECT_STREQ(g_quark_to_string(gst_analytics_od_mtd_get_obj_type(&person)), "person");
  gfloat confidence = 0;
  gst_analytics_od_mtd_get_confidence_lvl(&person, &confidence);
  EXPECT_EQ(confidence, 0.75F);
  ASSERT_TRUE(gst_analytics_relation_meta_get_cls_mtd(meta, 2, &kind));
  EXPECT_STREQ(g_quark_to_string(gst_analytics_cls_mtd_get_quark(&kind, 0)), "adult");
  EXPECT_EQ(gst_analytics_relation_meta_get_relation(meta, 1, 2), GST_ANALYTICS_REL_TYPE_RELATE_TO);
  EXPECT_EQ(gst_analytics_relation_meta_get_relation(meta, 2, 1),
            GST_ANALYTICS_REL_TYPE_IS_PART_OF);
  EXPECT_EQ(gst_analytics_relation_meta_get_relation(meta, 1, 0), GST_ANALYTICS_REL_TYPE_NONE);
}

TEST_P(Analytics, ABoxOfNegativeSizeIsHidden) {
  const Image out = filter("cudablur mode=fill region=inside margin=0", in_,
                           [](GstBuffer* buffer) { add_detections(buffer, {{30, 20, -10, -5}}); });
  EXPECT_EQ(difference(out,
                       reference::blur(
                           in_, {.mode = "fill", .region = "inside", .boxes = {{20, 15, 10, 5}}}),
                       1),
            "");
}

#if GST_CHECK_VERSION(1, 26, 0)
void add_oriented(GstBuffer* buffer, float angle) {
  GstAnalyticsODMtd added{};
  gst_analytics_relation_meta_add_oriented_od_mtd(gst_buffer_add_analytics_relation_meta(buffer),
                                                  g_quark_from_string("face"), 10, 20, 20, 6, angle,
                                                  1, &added);
}

TEST_P(Analytics, AnOrientedBoxIsHiddenUpToItsCorners) {
  for (const auto& [angle, bounds] :
       {std::pair{0.5F, reference::Box{9, 15, 22, 16}},
        std::pair{std::numbers::pi_v<float> / 2, reference::Box{17, 13, 6, 20}}}) {
    const float turn = angle;
    const Image out = filter("cudablur mode=fill region=inside margin=0", in_,
                             [turn](GstBuffer* buffer) { add_oriented(buffer, turn); });
    EXPECT_EQ(
        difference(
            out, reference::blur(in_, {.mode = "fill", .region = "inside", .boxes = {bounds}}), 1),
        "");
  }
}

TEST_P(Analytics, AnOrientedBoxKeepsItsShapeOrBecomesItsBounds) {
  const auto after = [&](const std::string& line) {
    Buffer in = make_buffer(in_);
    add_oriented(in.get(), 0.5F);
    const Buffer out = through(line, std::move(in));
    GstAnalyticsODMtd entry{0, gst_buffer_get_analytics_relation_meta(out.get())};
    std::pair<Corners, float> moved;
    auto& [x, y, width, height] = moved.first;
    gst_analytics_od_mtd_get_oriented_location(&entry, &x, &y, &width, &height, &moved.second,
                                               nullptr);
    return moved;
  };
  EXPECT_EQ(after("cudagray"), std::pair(Corners{10, 20, 20, 6}, 0.5F));
  EXPECT_EQ(after("cudavflip"), std::pair(Corners{10, 22, 20, 6}, -0.5F));
  EXPECT_EQ(after("cudaflip video-direction=90r"), std::pair(Corners{22, 10, 6, 20}, 0.5F));
  EXPECT_EQ(after("cudavideoconvert left=15"), std::pair(Corners{0, 15, 16, 16}, 0.0F));
  EXPECT_EQ(after("cudavideoconvert add-borders=false ! video/x-raw,width=128,height=48"),
            std::pair(Corners{18, 15, 44, 16}, 0.0F));
}

TEST_P(Analytics, AMaskIsScaledOrDroppedAndNeverLeaked) {
  const Image mask_image({"GRAY8", 4, 4});
  const Buffer mask = make_buffer(mask_image, Layout::usual(mask_image.spec));
  const auto width_after = [&](const std::string& line) {
    Buffer in = make_buffer(in_);
    guint region = 1;
    GstAnalyticsSegmentationMtd entry{};
    gst_analytics_relation_meta_add_segmentation_mtd(
        gst_buffer_add_analytics_relation_meta(in.get()), gst_buffer_ref(mask.get()),
        GST_SEGMENTATION_TYPE_SEMANTIC, 1, &region, 8, 8, 16, 16, &entry);
    const Buffer out = through(line, std::move(in));
    guint width = 0;
    entry.meta = gst_buffer_get_analytics_relation_meta(out.get());
    if (gst_analytics_mtd_get_mtd_type(&entry) == gst_analytics_segmentation_mtd_get_mtd_type()) {
      const Buffer kept(
          gst_analytics_segmentation_mtd_get_mask(&entry, nullptr, nullptr, &width, nullptr));
      EXPECT_EQ(kept, mask);
    }
    return width;
  };
  EXPECT_EQ(width_after("cudainvert"), 16U);
  EXPECT_EQ(width_after("cudavideoconvert ! video/x-raw,width=128,height=96"), 32U);
  EXPECT_EQ(width_after("cudavflip"), 0U);
  EXPECT_EQ(GST_MINI_OBJECT_REFCOUNT_VALUE(mask.get()), 1);
}
#endif

#else

/// All that a build without the library sees of such a meta. It can only be copied.
void add_unreadable_meta(GstBuffer* buffer) {
  static const GstMetaInfo* const info = [] {
    std::array<const gchar*, 4> tags{GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                     GST_META_TAG_VIDEO_ORIENTATION_STR, nullptr};
    const auto init = [](GstMeta*, gpointer, GstBuffer*) -> gboolean { return TRUE; };
    const auto copy = [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark type,
                         gpointer) -> gboolean {
      return GST_META_TRANSFORM_IS_COPY(type) &&
             gst_buffer_add_meta(to, meta->info, nullptr) != nullptr;
    };
    return gst_meta_register(gst_meta_api_type_register("GstAnalyticsRelationMetaAPI", tags.data()),
                             "TestUnreadableMeta", sizeof(GstMeta), init, nullptr, copy);
  }();
  gst_buffer_add_meta(buffer, info, nullptr);
}

TEST_P(Analytics, AFrameWithAnUnreadableMetaIsTreatedWhole) {
  for (const std::string upstream : {"identity", "cudavflip ! queue ! cudavflip"}) {
    for (const char* region : {"inside", "outside boxes=0,0,9,9"}) {
      const Harness harness(with_backend(upstream + " ! cudablur region=" + region));
      harness.set_input(in_.spec);
      for (int frame = 0; frame < 2; ++frame) {
        Buffer in = make_buffer(in_);
        add_unreadable_meta(in.get());
        EXPECT_EQ(difference(harness.read(harness.pass(std::move(in))),
                             reference::blur(in_, {.sigma = 8}), 1),
                  "")
            << upstream << ' ' << region;
      }
      ASSERT_EQ(harness.warnings().size(), 1U);
      EXPECT_THAT(harness.warnings()[0].text, testing::HasSubstr("analytics"));
    }
  }
}

TEST_P(Analytics, AnUnreadableMetaIsKeptWhereNoPixelMoves) {
  Buffer in = make_buffer(in_);
  add_unreadable_meta(in.get());
  const Buffer out = through("cudainvert", std::move(in));
  EXPECT_NE(gst_buffer_get_meta(out.get(), g_type_from_name("GstAnalyticsRelationMetaAPI")),
            nullptr);
}

#endif

}  // namespace
}  // namespace test::analytics_test
