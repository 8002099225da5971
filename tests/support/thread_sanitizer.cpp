// GLib locks with futexes and counts references in code that ThreadSanitizer has not compiled, so
// it cannot see the order that they impose. These wrappers show it that order.
#include <dlfcn.h>
#include <gst/gst.h>

#define REAL(function)                                                                             \
  [] {                                                                                             \
    static const auto real = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function)); \
    return real;                                                                                   \
  }()

extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
void __tsan_acquire(void* address);
void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

void g_mutex_lock(GMutex* mutex) {
  REAL(g_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

gboolean g_mutex_trylock(GMutex* mutex) {
  const gboolean locked = REAL(g_mutex_trylock)(mutex);
  if (locked != FALSE) {
    __tsan_acquire(mutex);
  }
  return locked;
}

void g_mutex_unlock(GMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_mutex_unlock)(mutex);
}

void g_rec_mutex_lock(GRecMutex* mutex) {
  REAL(g_rec_mutex_lock)(mutex);
  __tsan_acquire(mutex);
}

gboolean g_rec_mutex_trylock(GRecMutex* mutex) {
  const gboolean locked = REAL(g_rec_mutex_trylock)(mutex);
  if (locked != FALSE) {
    __tsan_acquire(mutex);
  }
  return locked;
}

void g_rec_mutex_unlock(GRecMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_rec_mutex_unlock)(mutex);
}

void g_cond_wait(GCond* cond, GMutex* mutex) {
  __tsan_release(mutex);
  REAL(g_cond_wait)(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* cond, GMutex* mutex, gint64 end_time) {
  __tsan_release(mutex);
  const gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}
}
