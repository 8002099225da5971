// What the tests of cudakernel share.
#pragma once

#include <string>
#include <vector>

#include "tests/support/filter_test.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test {

inline std::string function(const std::string& body) {
  return "__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) { " + body + " }";
}

class KernelTest : public FilterTest {
 protected:
  static std::string running(const std::string& body) {
    return with_backend("cudakernel source=\"" + function(body) + '"');
  }
  static std::string example(const char* name) {
    return "cudakernel location=" + example_kernel(name);
  }

  /// The values of the last message.
  static std::vector<float> results(const BinUnderTest& bin) {
    const auto message = bin.notices().at(bin.notices().size() - 1);
    EXPECT_STREQ(gst_structure_get_name(message.get()), "cudakernel-results");
    const GValue* array = gst_structure_get_value(message.get(), "values");
    std::vector<float> values(gst_value_array_get_size(array));
    for (guint index = 0; index < values.size(); ++index) {
      values[index] = g_value_get_float(gst_value_array_get_value(array, index));
    }
    return values;
  }
};

}  // namespace test
