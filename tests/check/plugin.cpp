// The built plugin file, loaded from the registry as an application loads it.
#include <sys/resource.h>

#include <array>
#include <fstream>
#include <sstream>
#include <string>

#include "gst/common/handles.hpp"
#include "tests/support/pipeline.hpp"

// Last, because its `fail` macro breaks the standard streams.
#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

namespace {

using cudafilters::ObjectPtr;

constexpr std::array kElements{
    "cudagradientsrc", "cudagray",     "cudavflip",        "cudaflip",
    "cudainvert",      "cudakernel",   "cudavideoconvert", "cudademosaic",
    "cudalens",        "cudabalance",  "cudalut",          "cudaoverlay",
    "cudawarp",        "cudablur",     "cudatensorsink",   "cudavideodeinterlace",
    "cudajpegdec",     "cudatensorsrc"};

ObjectPtr<GstElement> make(const char* name) {
  GstElement* element = gst_element_factory_make(name, nullptr);
  fail_unless(element != nullptr, "%s is not registered", name);
  return ObjectPtr<GstElement>(GST_ELEMENT(gst_object_ref_sink(element)));
}

GST_START_TEST(each_property_starts_at_its_default_and_is_in_the_manual) {
  const char* root = g_getenv("CUDAFILTERS_SOURCE_DIR");
  std::ostringstream manual;
  for (const char* page : {"elements", "files", "convert", "straighten", "colour", "hiding",
                           "drawing", "kernels", "tensors"}) {
    const std::ifstream file(std::string(root != nullptr ? root : SOURCE_DIR) + "/docs/" + page +
                             ".md");
    fail_unless(file.is_open(), "the manual has no page %s", page);
    manual << file.rdbuf();
  }
  for (const char* name : kElements) {
    const ObjectPtr<GstElement> element = make(name);
    guint count = 0;
    GParamSpec** specs = g_object_class_list_properties(G_OBJECT_GET_CLASS(element.get()), &count);
    for (guint index = 0; index < count; ++index) {
      const std::string property = specs[index]->name;
      const bool ours = g_str_has_prefix(g_type_name(specs[index]->owner_type), "GstCuda") != FALSE;
      if (!ours || property == "stats") {
        continue;
      }
      GValue value = G_VALUE_INIT;
      g_object_get_property(G_OBJECT(element.get()), property.c_str(), &value);
      fail_unless(g_param_value_defaults(specs[index], &value), "%s %s", name, property.c_str());
      g_value_unset(&value);
      const std::string entry =
          property[0] == 'v' && property.size() <= 3 ? "`v15`" : "`" + property + "`";
      fail_unless(manual.str().find(entry) != std::string::npos, "the manual lacks %s",
                  entry.c_str());
    }
    g_free(static_cast<gpointer>(specs));
  }
}
GST_END_TEST

GST_START_TEST(a_chain_gives_the_documented_values) {
  GstHarness* harness = gst_harness_new_parse("cudagray ! cudavflip ! cudainvert");
  gst_harness_set_src_caps_str(harness, "video/x-raw,format=RGBx,width=4,height=2,framerate=30/1");
  constexpr std::array<guint8, 32> kBlackBelowPrimaries{255, 0, 0,   0, 0,   255, 0,   0,
                                                        0,   0, 255, 0, 255, 255, 255, 0};
  constexpr std::array<guint8, 8> kExpected{255, 255, 255, 255, 255 - 76, 255 - 150, 255 - 29, 0};
  GstBuffer* out = gst_harness_push_and_pull(
      harness, gst_buffer_new_memdup(kBlackBelowPrimaries.data(), kBlackBelowPrimaries.size()));
  gst_check_buffer_data(out, kExpected.data(), kExpected.size());
  gst_buffer_unref(out);
  gst_harness_teardown(harness);
}
GST_END_TEST

GST_START_TEST(a_frame_past_the_limit_is_refused_before_it_is_allocated) {
  rlimit usual{};
  fail_unless(getrlimit(RLIMIT_AS, &usual) == 0);
  const rlimit capped{.rlim_cur = rlim_t{1} << 30U, .rlim_max = usual.rlim_max};
  fail_unless(setrlimit(RLIMIT_AS, &capped) == 0);
  test::Pipeline pipeline(
      "cudagradientsrc backend=cpu num-buffers=1 "
      "! video/x-raw,format=RGBA,width=32768,height=32768 ! cudavflip backend=cpu ! fakesink");
  fail_if(pipeline.run());
  fail_unless(setrlimit(RLIMIT_AS, &usual) == 0);
  const std::string error = pipeline.errors().at(0).text;
  fail_unless_equals_string(error.c_str(), "A 32768x32768 RGBA frame is over the limit of 1 GiB");
}
GST_END_TEST

Suite* plugin_suite() {
  Suite* suite = suite_create("plugin");
  TCase* general = tcase_create("general");
  suite_add_tcase(suite, general);
  tcase_set_timeout(general, 120);
  tcase_add_test(general, each_property_starts_at_its_default_and_is_in_the_manual);
  tcase_add_test(general, a_chain_gives_the_documented_values);
  tcase_add_test(general, a_frame_past_the_limit_is_refused_before_it_is_allocated);
  return suite;
}

}  // namespace

GST_CHECK_MAIN(plugin)
