// cudafilters-media-tests [PLUGIN...]
// Plugins that are built with a sanitizer are named here, since GStreamer's scanner cannot load
// them.
#include <gst/gst.h>
#include <gtest/gtest.h>

#ifdef ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

#include <cstdio>
#include <span>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  gst_init(&argc, &argv);
  for (const char* plugin : std::span(argv + 1, argv + argc)) {
    gst_object_unref(gst_plugin_load_file(plugin, nullptr));
  }
  const int status = RUN_ALL_TESTS();
#ifdef ADDRESS_SANITIZER
  __lsan_do_leak_check();  // Now, because gst_deinit loses track of an object of its own.
#endif
  gst_deinit();  // The leaks tracer speaks up here, with a warning, which is fatal.

  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  std::printf("%d passed, %d failed, %d skipped\n", tests.successful_test_count(),
              tests.failed_test_count(), tests.skipped_test_count());
  return status;
}
