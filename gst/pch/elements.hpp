// Precompiled, which nearly halves the time that these files take to build.
#include <gst/base/gstbasetransform.h>
#include <gst/gst.h>
#include <gst/video/video.h>

#include <map>

#include "transfer/pch/threads.hpp"
