// Precompiled, since these take most of the time that each file takes to build.
#include <gst/video/video.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <mutex>

#include "gst/media/common/elements.hpp"
#include "gst/media/common/libav.hpp"
