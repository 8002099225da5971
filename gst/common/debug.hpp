#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(cudafilters_debug);
#define GST_CAT_DEFAULT cudafilters_debug
