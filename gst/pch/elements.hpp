// Precompiled, which takes two thirds off the time that these files take to build.
#include "gst/base/tuned_filter.hpp"
#include "transfer/pch/threads.hpp"
