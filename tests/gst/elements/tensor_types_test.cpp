// cudatensorsink's floats and 16-bit RGB.
#include <gmock/gmock.h>

#include <cstring>

#include "tests/support/backends.hpp"
#include "tests/support/floats.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/tags.hpp"
#include "tests/support/tensors.hpp"

namespace test::tensor_types_test {
namespace {

using testing::HasSubstr;

class TensorTypes : public BackendTest {
 protected:
  static TensorPtr on_host(const Pipeline& pipeline, const Sample& sample) {
    return TensorPtr(static_cast<DLManagedTensor*>(export_from(
        pipeline.element("cudatensorsink"), gst_sample_get_buffer(sample.get()), kHostTensor)));
  }

  static std::string field_of(const Sample& sample, const char* name) {
    const char* text = gst_structure_get_string(
        gst_caps_get_structure(gst_sample_get_caps(sample.get()), 0), name);
    return text != nullptr ? text : "";
  }

  Random random_{16};
};
FOR_EACH_BACKEND(TensorTypes);

TEST_P(TensorTypes, EachFloatIsTheNearestToItsScaledSampleAtEveryTurn) {
  struct Kind {
    const char* format;
    std::vector<int> components;  // Of each channel.
  };
  constexpr std::array kMean{0.485, 0.0, -3.0, 0.5};
  constexpr std::array kDeviation{0.229, 5000.0, 1.0, -0.001};
  for (const Kind& kind : {Kind{"BGRP", {2, 1, 0}}, Kind{"RGB", {0, 1, 2}}, Kind{"GRAY16_LE", {0}},
                           Kind{"xRGB", {3, 0, 1, 2}}, Kind{"BGRA64_LE", {2, 1, 0, 3}}}) {
    const auto list = [&](const auto& numbers) {
      std::string text;
      for (const double number : std::span(numbers).first(kind.components.size())) {
        text += (text.empty() ? "<" : ",") + std::to_string(number);
      }
      return text + ">";
    };
    for (const int bits : {16, 32}) {
      const std::string dtype = "float" + std::to_string(bits);
      Pipeline pipeline(with_backend("appsrc format=time ! cudatensorsink sync=false dtype=" +
                                     dtype + " mean=" + list(kMean) + " std=" + list(kDeviation)));
      ASSERT_TRUE(pipeline.play());
      for (const auto& [tag, direction] : kTaggedDirections) {
        const Image in =
            Image::noise({kind.format, pick(random_, 1, 300), pick(random_, 1, 11)}, random_);
        pipeline.set("cudatensorsink", "video-direction", direction);
        pipeline.push(in);
        const Sample sample = pipeline.pull("cudatensorsink");
        ASSERT_EQ(field_of(sample, "dtype"), dtype) << pipeline.error_text();
        const TensorPtr held = on_host(pipeline, sample);
        const DLTensor& tensor = held->dl_tensor;
        ASSERT_EQ(std::pair(+tensor.dtype.code, +tensor.dtype.bits), std::pair(+kDLFloat, bits));

        const Image turned = reference::flip(in, direction);
        const Spec& spec = turned.spec;
        const int pixels = spec.width * spec.height;
        const int channels = spec.components();
        ASSERT_EQ(tensor.shape[spec.plane_count() > 1 ? 1 : 0], spec.height);
        ASSERT_EQ(std::ssize(bytes_of(tensor)), pixels * channels * bits / 8);
        for (int index = 0; index < pixels * channels; ++index) {
          const int pixel = spec.plane_count() > 1 ? index % pixels : index / channels;
          const int channel = spec.plane_count() > 1 ? index / pixels : index % channels;
          const double level =
              turned.value(kind.components[channel], pixel % spec.width, pixel / spec.width);
          const double exact = ((level / spec.max()) - kMean[channel]) / kDeviation[channel];
          std::uint32_t stored = 0;
          std::memcpy(&stored, &bytes_of(tensor)[index * bits / 8], bits / 8);
          const auto error = [&](std::uint32_t own) {
            return std::abs(float_value(own, bits) - exact);
          };
          ASSERT_FALSE(!std::isfinite(error(stored)) || error(stored + 1) < error(stored) ||
                       error(stored - 1) < error(stored))
              << spec << " " << tag << " " << exact << " " << float_value(stored, bits);
        }
      }
    }
  }
}

TEST_P(TensorTypes, AScaleThatCannotApplyIsAnError) {
  for (const auto& [settings, cause] :
       {std::pair{"mean=<0.5>", "need a dtype"},
        {"dtype=float16 mean=<0.1,0.2>", "mean has 2 numbers, but RGB needs 1 or 3"},
        {"dtype=float32 std=<1,0,1>", "std must not be 0"}}) {
    Pipeline pipeline(with_backend("cudagradientsrc ! video/x-raw,format=RGB ! cudatensorsink " +
                                   std::string(settings)));
    EXPECT_FALSE(pipeline.run());
    EXPECT_THAT(pipeline.error_text(), HasSubstr(cause));
  }
}

TEST_P(TensorTypes, DeepRgbComesOnlyWhereCapsNameIt) {
  const Image in = Image::noise({"RGBA64_LE", 33, 7}, random_);
  for (const auto& [line, is_deep] :
       {std::pair{"cudatensorsink", true},
        {"cudavideoconvert ! video/x-raw,format=RGBA64_LE ! queue ! cudatensorsink", true},
        {"cudavideoconvert ! cudatensorsink caps=video/x-raw,format=RGBA64_LE", true},
        {"cudavideoconvert ! cudatensorsink", false},
        {"video/x-raw,format=RGBA64_LE ! cudavideoconvert ! queue ! cudatensorsink", false},
        {"videoconvert ! video/x-raw,width=33 ! cudatensorsink", false}}) {
    Pipeline pipeline(with_backend("appsrc format=time ! " + std::string(line) + " sync=false"));
    ASSERT_TRUE(pipeline.play());
    pipeline.push(in);
    const Sample sample = pipeline.pull("cudatensorsink");
    ASSERT_NE(sample, nullptr) << line << pipeline.error_text();
    const TensorPtr tensor = on_host(pipeline, sample);
    ASSERT_EQ(tensor->dl_tensor.dtype.bits, is_deep ? 16 : 8) << line;
    if (is_deep) {
      EXPECT_EQ(difference(TensorConsumer(nullptr).read(tensor->dl_tensor, in.spec), in), "");
    }
  }
}

}  // namespace
}  // namespace test::tensor_types_test
