// GLib abandons each table of quarks that it outgrows. A suppression would need stacks through
// GLib, which make the tests ten times slower, so those tables are known by their size. To see
// where a leak comes from, run the test with ASAN_OPTIONS=fast_unwind_on_malloc=0.
#include <sanitizer/lsan_interface.h>

#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_malloc_hook(const void* memory, std::size_t size) {
  constexpr std::size_t kFirstTable = 2048 * sizeof(char*);
  if (size == kFirstTable || size == 2 * kFirstTable) {
    __lsan_ignore_object(memory);
  }
}

// Fontconfig keeps offsets in place of pointers, so its configuration looks lost.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libfontconfig.so";
}
