// cudavideodeinterlace's pixels, at each SIMD level and on a GPU.
#include <hwy/targets.h>

#include "tests/support/clips.hpp"
#include "tests/support/filter_test.hpp"
#include "tests/support/operation_test.hpp"
#include "tests/support/reference_deinterlace.hpp"

namespace test::deinterlace_test {
namespace {

class DeinterlacedPixels : public OperationTest {
 protected:
  static std::string element() {
    return on_backend("cudavideodeinterlace n-threads=3", GetParam() == "cuda" ? "cuda" : "cpu");
  }

  void SetUp() override {
    OperationTest::SetUp();
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      if (GetParam() == hwy::TargetName(target)) {
        hwy::SetSupportedTargetsForTest(target);
      }
    }
  }

  /// A gap ends the clip, so that one harness serves many.
  static std::vector<Buffer> end_clip(const Harness& harness) {
    gst_harness_push_event(harness.get(), gst_event_new_gap(0, 0));
    return pull_all(harness);
  }

  std::vector<Buffer> play(const Harness& harness, const Clip& clip, bool top_first) {
    const Spec& spec = clip[0].spec;
    harness.set_input(clip_caps(spec, ",interlace-mode=interleaved"));
    for (const Image& frame : clip) {
      Buffer buffer = make_buffer(frame, Layout::padded(spec, random_, 1));
      GST_BUFFER_FLAG_SET(buffer.get(), top_first ? guint{GST_VIDEO_BUFFER_FLAG_TFF} : 0U);
      EXPECT_EQ(harness.push(std::move(buffer)), GST_FLOW_OK) << harness.error_text();
    }
    std::vector<Buffer> out = end_clip(harness);
    for (const Buffer& buffer : out) {
      EXPECT_EQ(damage_outside(spec, Mapped(buffer.get(), GST_MAP_READ).bytes(),
                               layout_of(buffer.get(), spec), 0),
                "");
    }
    return out;
  }

  void check(const Harness& harness, const Clip& clip) {
    const bool top_first = pick(random_, 0, 1) == 0;
    EXPECT_EQ(difference(play(harness, clip, top_first), reference::deinterlace(clip, top_first)),
              "")
        << clip[0].spec << ", " << clip.size() << " frames";
  }

  /// A frame's rows of one parity, as a picture of half its height.
  static Image field_of(const Image& frame, int parity) {
    Image field({frame.spec.format, frame.spec.width, (frame.spec.height + 1) / 2});
    for (std::size_t index = 0; index < field.components.size(); ++index) {
      const Component& from = frame.components[index];
      for (int y = parity; y < from.height; y += 2) {
        for (int x = 0; x < from.width; ++x) {
          field.components[index].at(x, y / 2) = from.at(x, y);
        }
      }
    }
    return field;
  }

  static std::vector<Buffer> play_fields(const Harness& harness,
                                         const std::vector<reference::Field>& fields) {
    const std::string caps = clip_caps(fields[0].frame->spec, ",interlace-mode=alternate");
    harness.set_input("video/x-raw(format:Interlaced)" + caps.substr(caps.find(',')));
    for (const auto& [frame, parity] : fields) {
      const guint flag =
          parity == 0 ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD;
      // The second flag is one that a frame with no whole picture may have.
      EXPECT_EQ(
          harness.push(clip_buffer(field_of(*frame, parity), 0, flag | GST_BUFFER_FLAG_CORRUPTED)),
          GST_FLOW_OK)
          << harness.error_text();
    }
    return end_clip(harness);
  }
};
FOR_EACH_PIXEL_BACKEND(DeinterlacedPixels);

TEST_P(DeinterlacedPixels, EveryFormatAtOddAndTinySizes) {
  const Harness harness(element());
  for (const std::string& format : filter_formats()) {
    check(harness, moving_noise({format, pick(random_, 65, 70), pick(random_, 9, 21)}, 3, random_));
    check(harness, moving_noise({format, pick(random_, 65, 140), pick(random_, 2, 6)}, 1, random_));
    check(harness, moving_noise({format, pick(random_, 1, 5), pick(random_, 1, 5)}, 2, random_));
  }
}

TEST_P(DeinterlacedPixels, ExtremesAndStrayBits) {
  const Harness harness(element());
  for (const char* format : {"GRAY8", "GRAY16_BE", "I420_10LE", "P010_10LE", "Y444_12BE"}) {
    const Spec spec{format, 131, 40};
    Clip clip(3, Image(spec));
    for (Image& frame : clip) {
      frame = Image::noise(spec, random_);
    }
    check(harness, clip);
    for (Image& frame : clip) {
      for (int y = 0; y < spec.height; ++y) {
        for (int x = 0; x < spec.width; ++x) {
          frame.set_value(0, x, y, pick(random_, 0, 1) * spec.max());
        }
      }
    }
    check(harness, clip);
  }
}

TEST_P(DeinterlacedPixels, AFrameThatIsCutIntoBands) {
  check(Harness(element()), moving_noise({"NV12", 1282, 723}, 2, random_));
}

TEST_P(DeinterlacedPixels, AStillComesBackExactly) {
  const Harness harness(element());
  for (const std::string& format : filter_formats()) {
    const Image still = moving_noise({format, 67, pick(random_, 1, 12)}, 1, random_)[0];
    const std::size_t frames = pick(random_, 2, 4);
    EXPECT_EQ(difference(play(harness, Clip(frames, still), pick(random_, 0, 1) == 0),
                         Clip(2 * frames, still)),
              "")
        << still.spec;
    const int first = pick(random_, 0, 1);
    const reference::Field one{&still, first};
    const reference::Field other{&still, 1 - first};
    EXPECT_EQ(difference(play_fields(harness, {one, other, one, other}), Clip(4, still)), "")
        << still.spec << " in separate fields";
  }
}

TEST_P(DeinterlacedPixels, SeparateFieldsGoByTheTwoOnEachSide) {
  constexpr int kFields = 7;
  const Harness harness(element());
  for (const char* format : {"NV12", "UYVY", "I420_10LE", "RGB"}) {
    const Clip clip = moving_noise({format, 70, pick(random_, 5, 19)}, kFields, random_);
    std::vector<reference::Field> fields(kFields);
    for (int time = 0; time < kFields; ++time) {
      fields[time] = {&clip[time], 1 - (time % 2)};
    }
    Clip expected;
    for (int time = 0; time < kFields; ++time) {
      const int end = std::min(time + 3, kFields);
      const int begin = std::max(end - 5, 0);
      expected.push_back(reference::deinterlace(
          std::vector(fields.begin() + begin, fields.begin() + end), time - begin));
    }
    EXPECT_EQ(difference(play_fields(harness, fields), expected), "") << clip[0].spec;
  }
}

}  // namespace
}  // namespace test::deinterlace_test
