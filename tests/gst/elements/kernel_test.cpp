// cudakernel. Its pixels need a real GPU; its editing is also tested on the simulated one.
#include <gmock/gmock.h>
#include <gst/controller/controller.h>

#include <chrono>
#include <numbers>
#include <tuple>

#include "tests/support/backends.hpp"
#include "tests/support/gpu_calls.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/kernel_test.hpp"
#include "tests/support/pipeline.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tests/support/simulated_kernel.hpp"

namespace test::kernel_test {
namespace {

using testing::HasSubstr;

/// Paints gray frames with this letter's code. The simulated device goes by the last character.
std::string painting(char letter, int variant = 0) {
  return function("const float v = " + std::to_string(letter) + " / 255.0F; return {v, v, v, 1};") +
         " // " + std::to_string(variant) + letter;
}

TEST(KernelSettings, TheLastOfSourceAndLocationWins) {
  const Harness harness("cudakernel backend=cpu");
  const auto settings = [&] {
    gchar* source = nullptr;
    gchar* location = nullptr;
    g_object_get(harness.element("cudakernel"), "source", &source, "location", &location, nullptr);
    return std::string(source != nullptr ? Owned<gchar>(source).get() : "-") +
           (location != nullptr ? Owned<gchar>(location).get() : "-");
  };
  g_object_set(harness.element("cudakernel"), "source", "a", "location", "b", nullptr);
  EXPECT_EQ(settings(), "-b");
  g_object_set(harness.element("cudakernel"), "source", "a", "location", nullptr, nullptr);
  EXPECT_EQ(settings(), "a-");
}

TEST(KernelSettings, AtStartABadFileOrNoGpuIsAnError) {
  const auto error = [](const std::string& settings) {
    Pipeline pipeline("videotestsrc num-buffers=1 ! cudakernel " + settings + " ! fakesink");
    EXPECT_FALSE(pipeline.run());
    return pipeline.error_text();
  };
  EXPECT_THAT(error("location=/nowhere/a.cu"), HasSubstr("/nowhere/a.cu: No such file"));
  EXPECT_THAT(error("backend=cpu location=" + example_kernel("gray.cu")),
              HasSubstr("can only run on a GPU"));
  if (!have_gpu()) {
    EXPECT_THAT(error("location=" + example_kernel("gray.cu")), HasSubstr("No usable GPU"));
  }
}

TEST(KernelSettings, WithNoFunctionOrNoGpuFramesPassThrough) {
  const Harness harness("cudakernel backend=cpu");
  Random random(1);
  const Image in = Image::noise({"YUY2", 8, 8}, random);
  EXPECT_EQ(difference(harness.pass(in), in), "");
  harness.set("cudakernel", "source", painting('a'));
  ASSERT_TRUE(harness.wait_for_warning());
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("can only run on a GPU"));
  EXPECT_EQ(difference(harness.pass(in), in), "");
}

class KernelEditing : public BackendTest {
 protected:
  /// The one value that fills the next frame.
  int next_value(const Harness& harness) {
    ++frames_;
    const std::vector<int> words = harness.pass(Image({"GRAY8", 32, 16})).components[0].words;
    EXPECT_EQ(std::ranges::min(words), std::ranges::max(words));
    return words[0];
  }

  /// Streams until the change shows. Each frame before it must be wholly the old function's.
  void stream_until(const Harness& harness, int old_value, int new_value) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    for (int value = next_value(harness); value != new_value; value = next_value(harness)) {
      ASSERT_EQ(value, old_value);
      ASSERT_TRUE(std::chrono::steady_clock::now() < deadline && harness.warnings().empty());
    }
  }

  guint64 frames_ = 0;
};
FOR_EACH_DEVICE(KernelEditing);

TEST_P(KernelEditing, AHundredSwapsLoseNoFrame) {
  const Harness harness(with_backend("cudakernel"));
  int shown = next_value(harness);
  for (int swap = 0; swap < 100; ++swap) {
    const char letter = static_cast<char>('a' + (swap % 26));
    harness.set("cudakernel", "source", painting(letter, swap));
    ASSERT_NO_FATAL_FAILURE(stream_until(harness, shown, letter));
    shown = 'a' + (swap % 26);
    ASSERT_LE(gpu_calls::count("cuModuleLoadData") - gpu_calls::count("cuModuleUnload"), 2);
  }
  g_object_set(harness.element("cudakernel"), "source", nullptr, nullptr);
  stream_until(harness, shown, 0);
  EXPECT_EQ(harness.stats("cudakernel").frames, frames_);
}

TEST_P(KernelEditing, ABadEditIsAWarningAndTheOldFunctionGoesOn) {
  const ScratchDirectory files;
  for (const std::string& path :
       {files.write("bad.cu", "int nothing;"), files.path("missing.cu")}) {
    const Harness harness(
        with_backend("cudakernel location=" + files.write("good.cu", painting('g'))));
    EXPECT_EQ(next_value(harness), 'g');
    harness.set("cudakernel", "location", path);
    ASSERT_TRUE(harness.wait_for_warning());
    EXPECT_THAT(harness.warnings()[0].text, HasSubstr(path));
    EXPECT_EQ(next_value(harness), 'g');
    // New caps rebuild the function that runs, not the one that failed.
    EXPECT_EQ(harness.pass(Image({"Y444", 8, 8, Levels::full})).value(0, 0, 0), 'g');
    EXPECT_EQ(harness.error_text(), "");
  }
}

TEST_P(KernelEditing, ABadFunctionAtStartIsOneError) {
  Pipeline pipeline(
      with_backend("videotestsrc num-buffers=3 ! cudakernel source=nonsense ! appsink"));
  EXPECT_THAT(pipeline.collect(), testing::IsEmpty());
  pipeline.stop();
  EXPECT_THAT(pipeline.error_text(), HasSubstr("source"));
  EXPECT_EQ(std::ranges::count(pipeline.errors(), "cudakernel", &Message::element), 1);
}

TEST_P(KernelEditing, TheCompilersWarningsAreOneMessageForEachFunction) {
  const Harness harness(with_backend("cudakernel"));
  const auto sloppy = [](char letter) {
    return "__device__ void f() { " + std::string(kUnusedVariable) + " }" + painting(letter);
  };
  harness.set("cudakernel", "source", sloppy('a'));
  EXPECT_EQ(next_value(harness), 'a');
  EXPECT_EQ(harness.pass(Image({"Y444", 8, 8, Levels::full})).value(0, 0, 0), 'a');
  ASSERT_EQ(harness.warnings().size(), 1U);
  EXPECT_THAT(harness.warnings()[0].text, HasSubstr("never_used"));

  harness.set("cudakernel", "source", sloppy('b'));
  const Image in({"GRAY8", 32, 16});
  Image old = in;
  std::ranges::fill(old.components[0].words, 'a');
  EXPECT_EQ(pass_until_change(harness, in, old).value(0, 0, 0), 'b');
  EXPECT_EQ(harness.warnings().size(), 2U);
}

using KernelPixels = KernelTest;
FOR_BACKENDS(KernelPixels, "cuda");

TEST_P(KernelPixels, IdentityKeepsEverySampleInEveryFormatAndRange) {
  const Harness harness(running("return in(x, y);"));
  for (const std::string& format : template_formats("cudakernel")) {
    for (const Spec& spec : {Spec{format, 67, 35, Levels::full}, Spec{format, 64, 600},
                             Spec{format, 1, 1, Levels::limited}}) {
      const Image in = noise(spec);
      ASSERT_EQ(difference(harness.pass(in), in), "");
    }
  }
}

TEST_P(KernelPixels, TheHelpersDoWhatTheyDoInAShader) {
  const Harness harness(
      running("float4 c = {1, 2, 3, 4};"
              "const float4 d = {8, 6, 4, 2};"
              "const float4 all[] = {c + d, d - c, c * d, d / c, 2 * c + 1, 12 / c - 0.5, -c,"
              "    clamp(d, 3, 7.0F), clamp(c, d - 5, d), mix(c, d, 0.25), mix(c, d, c),"
              "    {dot(c, d), luma(d), mix(2, 4, 0.5F), float(M_PI)},"
              "    {float(clamp(~0U, 0, in.width) / 2), clamp(0, 0.5F, 2) + clamp(9, 0, 0.5F), "
              "float(uint8_t(257) + "
              "int8_t(255)),"
              "     float(sizeof(int16_t) + sizeof(uint32_t) + sizeof(uint64_t))}};"
              "c += d; c *= 2; c -= 1; c /= d;"
              "for (int at = 0; at < 14; ++at) {"
              "  reinterpret_cast<float4*>(p.results)[at] = at < 13 ? all[at] : c;"
              "}"
              "return c;") +
      " results=56");
  std::ignore = harness.pass(Image({"RGB", 5, 1}));
  const std::vector<float> expected{
      9,    8,  7,        6,   7,     4,   1,    -2, 8,    12,   12,  8,
      8,    3,  4.0F / 3, 0.5, 3,     5,   7,    9,  11.5, 5.5,  3.5, 2.5,
      -1,   -2, -3,       -4,  7,     6,   4,    3,  3,    2,    3,   2,
      2.75, 3,  3.25,     3.5, 8,     10,  6,    -4, 40,   6.37, 3,   std::numbers::pi_v<float>,
      2,    1,  0,        14,  2.125, 2.5, 3.25, 5.5};
  EXPECT_THAT(results(harness), testing::Pointwise(testing::FloatNear(1e-5), expected));
  EXPECT_THAT(harness.warnings(), testing::IsEmpty());
}

TEST_P(KernelPixels, AFunctionsOwnDefinitionsWinOverTheHelpers) {
  const std::string own =
      "template <class T> __device__ T clamp(T, T, T) { return 10; }"
      "__device__ float mix(float, float, float) { return 20; }"
      "__device__ float4 operator+(float4, float4) { return {30, 30, 30, 30}; }"
      "typedef unsigned char uint8_t;\n"
      "#ifndef M_PI\n#define M_PI 40\n#endif\n";
  const std::string values =
      "const float4 c = {clamp(0.0F, 0.0F, 1.0F), mix(0, 0, 1), (in(x, y) + in(x, y)).x, M_PI};";
  // The second needs a helper that it does not define.
  for (const char* result :
       {"return {c.x / 255, c.y / 255, c.z / 255, c.w / 255};", "return c / 255;"}) {
    const Harness harness("cudakernel");
    harness.set("cudakernel", "source", own + function(values + result));
    const Image out = harness.pass(Image({"RGBA", 1, 1}));
    EXPECT_EQ((std::array{out.value(0, 0, 0), out.value(1, 0, 0), out.value(2, 0, 0),
                          out.value(3, 0, 0)}),
              (std::array{10, 20, 30, 40}));
  }
}

TEST_P(KernelPixels, SamplingIsBilinearAndResultsAreClamped) {
  Image in({"GRAY8", 2, 2});
  in.components[0].words = {0, 100, 40, 240};
  EXPECT_EQ(Harness(running("return in.sample(x + 0.2F, y + 0.5F);")).pass(in).components[0].words,
            (std::vector{50, 170, 80, 240}));

  const Harness wild(running("return {p.v[0] / p.v[0], 7, -3, 0.5F};"));
  const Image rgba = wild.pass(Image({"RGBA", 2, 2}));
  EXPECT_EQ((std::array{rgba.value(0, 0, 0), rgba.value(1, 0, 0), rgba.value(2, 0, 0),
                        rgba.value(3, 0, 0)}),
            (std::array{0, 255, 0, 128}));
  const Image yuv =
      Harness(running("const float nan = p.v[0] / p.v[0]; return {nan, nan, nan, 1};"))
          .pass(Image({"I420", 2, 2}));
  EXPECT_EQ((std::array{yuv.value(0, 0, 0), yuv.value(1, 0, 0), yuv.value(2, 0, 0)}),
            (std::array{16, 128, 128}));
}

TEST_P(KernelPixels, ParamsCarryTimeFrameAndControlledValues) {
  const Harness harness(
      running("return {float(p.time) / 255, p.frame / 255.0F, p.v[0], p.v[15]};") + " v15=0.2");
  GstObject* kernel = GST_OBJECT(harness.element("cudakernel"));
  const ObjectPtr<GstControlSource> curve(gst_interpolation_control_source_new());
  g_object_set(curve.get(), "mode", GST_INTERPOLATION_MODE_LINEAR, nullptr);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 0, 0);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()), 51 * GST_SECOND,
                                     1);
  gst_object_add_control_binding(
      kernel, gst_direct_control_binding_new_absolute(kernel, "v0", curve.get()));
  const Image in({"RGBA", 4, 4});
  harness.set_input(in.spec);
  for (int frame = 0; frame < 4; ++frame) {
    Buffer buffer = make_buffer(in);
    GST_BUFFER_PTS(buffer.get()) = 10 * GST_SECOND * frame;
    const Image out = harness.read(harness.pass(std::move(buffer)));
    EXPECT_EQ((std::array{out.value(0, 1, 1), out.value(1, 1, 1), out.value(2, 1, 1),
                          out.value(3, 1, 1)}),
              (std::array{10 * frame, frame, 50 * frame, 51}));
  }
}

}  // namespace
}  // namespace test::kernel_test
