// Each CUDA call fails in turn.
#include <gmock/gmock.h>

#include <functional>
#include <iostream>
#include <set>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::fault_test {
namespace {

using testing::HasSubstr;

class Faults : public BackendTest {
 protected:
  static constexpr std::size_t kFrames = 7;

  struct Scenario {
    std::string line;
    std::function<Image(const Image& source)> expected;
    /// Upstream's memory is unpinned after the element has stopped, with nobody left to tell.
    bool unpins_late = false;
  };

  /// Runs to its end, and checks that each frame is right or cannot be mapped. Returns the errors.
  static std::vector<Message> play(const Scenario& scenario) {
    const Spec spec{"RGBA", 64, 48};
    std::vector<Sample> samples;
    std::vector<Message> errors;
    {
      Pipeline pipeline(with_backend(scenario.line + " ! appsink sync=false"));
      samples = pipeline.collect();
      pipeline.stop();
      errors = pipeline.errors();
    }
    std::size_t right = 0;
    for (const Sample& sample : samples) {
      GstBuffer* buffer = gst_sample_get_buffer(sample.get());
      if (GstMapInfo info; gst_buffer_map(buffer, &info, GST_MAP_READ) != FALSE) {
        gst_buffer_unmap(buffer, &info);
        const Image source =
            reference::gradient(spec, {.scroll = static_cast<std::int64_t>(buffer->offset)});
        EXPECT_EQ(difference(read_sample(sample.get()), scenario.expected(source)), "");
        ++right;
      }
    }
    EXPECT_TRUE(right == kFrames || !errors.empty());
    samples.clear();
    EXPECT_EQ(gpu_calls::leaks(), "");
    // Upstream adds a general error of its own to any failure.
    std::erase_if(errors, [](const Message& error) {
      return error.text.starts_with("Internal data stream error") ||
             error.text.starts_with("GStreamer error: state change failed");
    });
    return errors;
  }

  static void fail_each_call(const Scenario& scenario,
                             gpu_calls::Failure kind = gpu_calls::Failure::passing) {
    gpu_calls::reset();
    ASSERT_THAT(play(scenario), testing::IsEmpty());
    int failures = 0;
    std::set<std::string> calls;
    for (const auto& [site, visits] : gpu_calls::sites()) {
      const std::string call = site.substr(0, site.find(':'));
      for (const int visit : std::set{0, visits / 4, visits / 2, visits * 3 / 4, visits - 1}) {
        SCOPED_TRACE(site + " visit " + std::to_string(visit));
        gpu_calls::reset();
        gpu_calls::fail(site, visit, kind);
        const std::vector<Message> errors = play(scenario);
        if (!scenario.unpins_late || call != "cudaHostUnregister") {
          ASSERT_EQ(errors.empty(), !gpu_calls::has_failed());
        }
        if (!errors.empty()) {
          expect_clear(errors, call);
          ++failures;
          calls.insert(call);
        }
      }
    }
    gpu_calls::reset();
    EXPECT_THAT(play(scenario), testing::IsEmpty());
    EXPECT_GE(calls.size(), 12U);
    std::cout << failures << " failures of " << calls.size() << " different calls\n";
  }

  /// A neighbour whose input failed may speak too, but no element speaks twice.
  static void expect_clear(const std::vector<Message>& errors, const std::string& call) {
    std::set<std::string> speakers;
    std::string texts;
    for (const Message& error : errors) {
      EXPECT_TRUE(speakers.insert(error.element).second) << texts << error.text;
      texts += error.text + "\n";
    }
    EXPECT_THAT(texts, HasSubstr(call + " failed: "));
    if (on_real_gpu()) {
      EXPECT_THAT(texts, testing::ContainsRegex(
                             "cudaErrorUnknown \\(unknown error\\) at cuda/[a-z_/]+\\.cpp:[0-9]+"));
    }
  }

  static std::string source(const char* backend) {
    return std::string("cudagradientsrc ") + backend +
           " horizontal-speed=1 num-buffers=" + std::to_string(kFrames) +
           " ! video/x-raw,format=RGBA,width=64,height=48 ! ";
  }

  /// The CPU's gradient, in a small ring of ordinary memory.
  static std::string pageable_source() {
    return source("backend=cpu") + "greedydecoder ! video/x-raw ! identity drop-allocation=true ! ";
  }
};
FOR_EACH_DEVICE(Faults);

Image flipped(const Image& source) {
  return reference::flip(source);
}

TEST_P(Faults, WithPinnedInput) {
  fail_each_call({source("backend=cpu") + "cudavflip", flipped});
}

TEST_P(Faults, WithStagedInput) {
  fail_each_call({pageable_source() + "cudavflip pin-input=false", flipped});
}

TEST_P(Faults, WithInputThatIsPinnedWhereItLies) {
  fail_each_call({pageable_source() + "cudavflip", flipped, true});
}

TEST_P(Faults, InAChain) {
  fail_each_call({source("") + "cudavflip ! video/x-raw ! queue ! cudainvert",
                  [](const Image& source) { return reference::invert(flipped(source)); }});
}

TEST_P(Faults, WithFramesThatAreKeptForLater) {
  // The picture stands still, and the frames have no numbers.
  const Image still = reference::gradient({"RGBA", 64, 48}, {});
  fail_each_call({"cudagradientsrc backend=cpu num-buffers=" + std::to_string(kFrames) +
                      " ! video/x-raw,format=RGBA,width=64,height=48"
                      " ! cudavideodeinterlace mode=interlaced fields=first",
                  [&](const Image& /*source*/) -> const Image& { return still; }});
}

TEST_P(Faults, WithTablesAndScratchMemory) {
  // Sixteen bits take the way through scratch memory.
  const auto deep_and_flipped = [](const Image& source) {
    Image deep = flipped(source);
    deep.spec.format = "RGBA64_LE";
    for (Component& component : deep.components) {
      std::ranges::transform(component.words, component.words.begin(),
                             [](auto word) { return word * 257; });
    }
    return deep;
  };
  fail_each_call({source("backend=cpu") +
                      "cudavideoconvert video-direction=vert ! video/x-raw,format=RGBA64_LE",
                  deep_and_flipped});
}

TEST_P(Faults, ThatLastAreStillOneError) {
  if (on_real_gpu()) {
    GTEST_SKIP() << "a real GPU would go on working while the waits for it fail";
  }
  fail_each_call({source("backend=cpu") + "cudavflip", flipped}, gpu_calls::Failure::lasting);
  fail_each_call({source("") + "identity", [](const Image& source) { return source; }},
                 gpu_calls::Failure::lasting);
}

TEST_P(Faults, InAUsersKernel) {
  if (!on_real_gpu()) {
    GTEST_SKIP() << "needs a GPU";
  }
  fail_each_call({source("") + "cudakernel location=" + example_kernel("vflip.cu"), flipped});
}

}  // namespace
}  // namespace test::fault_test
