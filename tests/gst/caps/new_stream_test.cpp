// After a change of stream, a chain has the caps and the pixels of a fresh one.
#include <gmock/gmock.h>

#include "tests/support/backends.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/tags.hpp"

namespace test::new_stream_test {
namespace {

struct Input {
  Image frame;
  std::string caps;
  const char* tag = nullptr;
};

class NewStream : public BackendTest {
 protected:
  Input any_input() {
    const Spec spec{pick_from(random_, std::array{"NV12", "I420", "P010_10LE", "YUY2", "Y444",
                                                  "RGB", "BGRA", "GRAY8", "GRAY16_LE"}),
                    pick(random_, 30, 70), pick_from(random_, std::array{32, 45, 60, 600})};
    std::string caps =
        spec.caps() + pick_from(random_, std::array{"", "", ",pixel-aspect-ratio=4/3"});
    if (spec.is_yuv()) {
      caps += pick_from(random_, std::array{"", ",colorimetry=bt601", ",colorimetry=bt2100-pq",
                                            ",colorimetry=(string)1:3:5:1"});
      caps += pick_from(random_, std::array{"", ",chroma-site=jpeg", ",chroma-site=mpeg2"});
    }
    return {Image::noise(spec, random_), caps,
            pick(random_, 0, 2) == 0 ? pick_from(random_, kTaggedDirections).first : nullptr};
  }

  /// Each link can take whatever the one before gives.
  std::vector<std::string> any_links() {
    constexpr std::array kFilters{
        "cudavflip",  "cudagray", "cudaflip video-direction=90r", "cudaflip video-direction=auto",
        "cudainvert", "identity"};
    constexpr std::array kConverters{"cudavideoconvert", "cudavideoconvert left=2",
                                     "cudavideoconvert video-direction=180",
                                     "cudavideoconvert video-direction=90l bottom=1"};
    constexpr std::array kCaps{"",
                               "",
                               ",width=40,height=40",
                               ",height=48",
                               ",width=64",
                               ",format=NV12",
                               ",format={RGBx,Y42B}",
                               ",pixel-aspect-ratio=1/1"};
    std::vector<std::string> links;
    for (int count = pick(random_, 2, 4); count > 0; --count) {
      if (pick(random_, 0, 2) == 0) {
        links.emplace_back(pick_from(random_, kFilters));
      } else {
        links.emplace_back(pick_from(random_, kConverters));
        links.push_back(std::string("capsfilter caps=\"video/x-raw") + pick_from(random_, kCaps) +
                        '"');
      }
    }
    return links;
  }

  static Image play(const Harness& harness, const Input& input, const char* stream_id) {
    gst_harness_push_event(harness.get(), gst_event_new_stream_start(stream_id));
    harness.set_input(input.caps);
    if (input.tag != nullptr) {
      send_orientation(harness, input.tag);
    }
    return harness.read(harness.pass(make_buffer(input.frame)));
  }

  static void expect_as_fresh(const std::vector<std::string>& links, const Input& first,
                              const Input& second) {
    std::string chain;
    for (std::size_t index = 0; index < links.size(); ++index) {
      chain += (index > 0 ? " ! " : "") + links[index] + " name=link" + std::to_string(index);
    }
    SCOPED_TRACE(chain + "\nfrom " + first.caps + "\nto " + second.caps);
    const Harness changed(with_backend(chain));
    const Harness fresh(with_backend(chain));
    play(changed, first, "first");
    EXPECT_EQ(difference(play(changed, second, "second"), play(fresh, second, "second")), "");
    for (std::size_t index = 0; index < links.size(); ++index) {
      const auto caps_in = [&](const Harness& harness) {
        GstElement* link = harness.element("link" + std::to_string(index));
        return Owned<GstCaps>(gst_pad_get_current_caps(pad_of(link, "src").get()));
      };
      ASSERT_TRUE(gst_caps_is_equal(caps_in(changed).get(), caps_in(fresh).get()))
          << "link " << index << " has "
          << Owned<gchar>(gst_caps_to_string(caps_in(changed).get())).get() << "\nand not "
          << Owned<gchar>(gst_caps_to_string(caps_in(fresh).get())).get();
    }
  }

  Random random_{223};
};
FOR_BACKENDS(NewStream, "cpu");

TEST_P(NewStream, ASecondConverterDoesNotHoldTheFirstToTheOldColourAndShape) {
  const Spec small{"I420", 320, 240};
  const Spec wide{"I420", 640, 360};
  expect_as_fresh({"cudavideoconvert", "capsfilter caps=video/x-raw,width=200,height=200",
                   "cudavideoconvert left=2"},
                  {Image::noise(small, random_), small.caps() + ",colorimetry=bt601"},
                  {Image::noise(wide, random_), wide.caps() + ",colorimetry=bt2100-pq"});
}

TEST_P(NewStream, RandomChains) {
  for (int round = 0; round < (long_tests() ? 3000 : 150) && !HasFailure(); ++round) {
    const std::vector<std::string> links = any_links();
    const Input first = any_input();
    expect_as_fresh(links, first, any_input());
  }
}

}  // namespace
}  // namespace test::new_stream_test
