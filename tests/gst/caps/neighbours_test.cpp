// Each filter before, after and around each common stock element: the sinks get the same bytes on
// a device as on the CPU.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <regex>

#include "tests/support/backends.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/probe.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::neighbours_test {
namespace {

/// Pieces of launch lines that raw video goes into and comes out of. FILE is a file's path.
constexpr auto kStock = std::to_array<const char*>({
    "queue",
    "tee name=t t. ! queue ! filesink name=side location=FILE async=false t. ! queue",
    "tee name=t t. ! queue ! videoconvert ! jpegenc ! fakesink name=side async=false t. ! queue",
    "tee name=t t. ! queue ! cudainvert ! appsink name=side async=false sync=false "
    "wait-on-eos=false t. ! queue",
    "capsfilter caps=video/x-raw(ANY)",
    "identity drop-allocation=true",
    "videocrop left=16 bottom=16",
    "aspectratiocrop aspect-ratio=1/1",
    "videoscale ! video/x-raw(ANY),width=32,height=16",
    "videoconvert",
    "videoconvert ! video/x-raw(ANY),format=RGBA",
    "videorate ! video/x-raw(ANY),framerate=60/1",
    "videobalance contrast=0.5",
    "videoflip method=clockwise",
    "compositor background=black",
    "jpegenc ! jpegdec",
    "videoconvert ! pngenc ! pngdec",
    "videoconvert ! vp8enc deadline=1 ! decodebin",
});

std::vector<std::string> stock_elements() {
  std::vector<std::string> lines(kStock.begin(), kStock.end());
#ifndef THREAD_SANITIZER  // Which finds fault with the threads of libavcodec itself.
  if (has_element("x264enc") && has_element("avdec_h264")) {
    lines.emplace_back("videoconvert ! x264enc tune=zerolatency threads=1 ! avdec_h264");
  }
#endif
  return lines;
}

/// Sizes stay multiples of 8, because stock elements leave the padding of rows unwritten.
constexpr std::array kFilters{"cudavflip",
                              "cudaflip video-direction=90r",
                              "cudaflip",
                              "cudagray",
                              "cudainvert",
                              "cudagray keep-format=true",
                              "cudakernel",
                              "cudabalance",
                              "cudablur",
                              "cudaoverlay",
                              "cudabalance auto-levels=true",
                              "cudalens intrinsics=\"52,50,30,24\" zoom=0.8",
                              "cudavideoconvert",
                              "cudavideoconvert left=3 right=5 top=1 bottom=7 video-direction=90l",
                              "cudavideodeinterlace mode=interlaced"};

/// What each sink got: caps, times and whole buffers, row padding included.
using Record = std::map<std::string, std::vector<std::string>>;

class Neighbours : public BackendTest {
 protected:
  static constexpr int kFrames = 3;
  static constexpr const char* kCaps =
      " ! video/x-raw,format=I420,width=64,height=48,framerate=30/1 ! ";

  static std::string noise() {
    return "videotestsrc name=noise num-buffers=" + std::to_string(kFrames) + kCaps;
  }

  [[nodiscard]] Record record(const std::string& line) const {
    const std::string file = files_.path("sink");
    std::filesystem::remove(file);
    Record sinks;
    Random random(7);
    Pipeline pipeline(std::regex_replace(line, std::regex("FILE"), file));
    if (line.find("name=noise") != std::string::npos) {
      on_each_buffer(pad_of(pipeline.element("noise"), "src").get(), [&](Buffer& buffer) {
        write_buffer(buffer.get(), Image::noise({"I420", 64, 48}, random));
      });
    }
    for (const std::string name : {"end", "side"}) {
      if (line.find("name=" + name) != std::string::npos) {
        GstPad* pad = GST_BASE_SINK_PAD(pipeline.element(name));
        on_each_buffer(pad, [pad, &frames = sinks[name]](Buffer& buffer) {
          const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
          const Mapped mapped(buffer.get(), GST_MAP_READ);
          frames.push_back(field_of(caps.get(), "format") + field_of(caps.get(), "width") + '@' +
                           std::to_string(buffer->pts) + ' ');
          frames.back().append(mapped.bytes().begin(), mapped.bytes().end());
        });
      }
    }
    EXPECT_TRUE(pipeline.run()) << line << '\n' << pipeline.error_text();
    for (const auto& [name, frames] : sinks) {
      EXPECT_GE(frames.size(), kFrames) << name << " of " << line;
    }
    std::ifstream written(file, std::ios::binary);
    sinks["file"].emplace_back(std::istreambuf_iterator<char>(written),
                               std::istreambuf_iterator<char>());
    return sinks;
  }

  void expect_as_on_the_cpu(const std::string& line) const {
    EXPECT_TRUE(record(with_backend(line)) == record(on_backend(line, "cpu"))) << line;
  }

  /// `pattern` has FILTER and STOCK in it.
  void try_each_pair(const std::string& pattern) const {
    for (const std::string& stock : stock_elements()) {
      for (const char* filter : kFilters) {
        const std::string with_stock = std::regex_replace(pattern, std::regex("STOCK"), stock);
        expect_as_on_the_cpu(std::regex_replace(with_stock, std::regex("FILTER"), filter) +
                             "fakesink name=end");
      }
    }
  }

 private:
  ScratchDirectory files_;
};
FOR_EACH_DEVICE(Neighbours);

TEST_P(Neighbours, AFilterBeforeEach) {
  try_each_pair(noise() + "FILTER ! STOCK ! ");
}

TEST_P(Neighbours, AFilterAfterEach) {
  try_each_pair(noise() + "STOCK ! FILTER ! ");
}

TEST_P(Neighbours, AFilterOnEitherSideOfEach) {
  try_each_pair(noise() + "FILTER ! STOCK ! FILTER ! ");
}

TEST_P(Neighbours, EachBetweenAGpuDecoderAndAFilter) {
  SKIP_WITHOUT_CUDA_MEMORY();
  try_each_pair(noise() + "greedydecoder ! STOCK ! FILTER ! ");
}

TEST_P(Neighbours, EachBetweenTheSourceAndAFilter) {
  for (const std::string& stock : stock_elements()) {
    expect_as_on_the_cpu(std::string("cudagradientsrc horizontal-speed=3 num-buffers=3") +
                         " ! video/x-raw(ANY),format=I420,width=64,height=48 ! " + stock +
                         " ! cudavflip ! fakesink name=end");
  }
}

TEST_P(Neighbours, EachKindOfSinkGetsPlainFrames) {
  for (const char* sink :
       {"filesink name=end location=FILE", "appsink name=end sync=false wait-on-eos=false"}) {
    for (const char* filter : kFilters) {
      expect_as_on_the_cpu(noise() + "cudainvert ! " + filter + " ! " + sink);
    }
  }
}

TEST_P(Neighbours, TheFlipGivesWhatVideoflipDoesInEachPlace) {
  for (const std::string& stock : stock_elements()) {
    const auto around = [&](const std::string& flip) {
      return record(
          with_backend(noise() + flip + " ! " + stock + " ! " + flip + " ! fakesink name=end"));
    };
    EXPECT_TRUE(around("cudavflip") == around("videoflip video-direction=vert")) << stock;
  }
}

}  // namespace
}  // namespace test::neighbours_test
