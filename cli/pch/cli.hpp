// Precompiled, since these take most of the time that each file takes to build.
#include <algorithm>
#include <filesystem>

#include "gst/media/common/elements.hpp"
