#include <gst/gst.h>
#include <gst/video/video.h>
#include <gtest/gtest.h>

#ifdef ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#endif

#include <cstdio>

#include "tests/support/gpu_calls.hpp"
#include "tests/support/greedy_decoder.hpp"
#include "transfer/device_queue.hpp"

extern "C" {
GST_PLUGIN_STATIC_DECLARE(cudafilters);
}

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  gst_init(&argc, &argv);
  GList* tracers = gst_tracing_get_active_tracers();
  const bool is_traced = tracers != nullptr;
  g_list_free_full(tracers, gst_object_unref);
  if (!is_traced && g_getenv("GST_TRACERS") != nullptr) {
    std::puts("GST_TRACERS names no tracer that this GStreamer has, so leaks would go unseen");
    return 1;
  }
  // Linked in, which is the only way to reach the simulated device and the fault hook.
  GST_PLUGIN_STATIC_REGISTER(cudafilters);
  g_type_ensure(GST_TYPE_VIDEO_MULTIVIEW_FLAGSET);  // So that caps in text can have it.
  test::register_greedy_decoder();
  test::gpu_calls::install();
  cudafilters::DeviceQueue::alternates_pace = true;

  const int status = RUN_ALL_TESTS();
#ifdef ADDRESS_SANITIZER
  __lsan_do_leak_check();  // Now, because gst_deinit loses track of an object of its own.
#endif
  // The leaks tracer speaks up here, with a warning, which is fatal.
  gst_deinit();
  if (GTEST_FLAG_GET(list_tests)) {
    return status;  // GoogleTest counts tests that it only listed as passed.
  }

  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  std::printf("%d passed, %d failed, %d skipped\n", tests.successful_test_count(),
              tests.failed_test_count(), tests.skipped_test_count());
  constexpr int kSkipped = 77;  // As Meson has it.
  return status == 0 && tests.successful_test_count() == 0 ? kSkipped : status;
}
