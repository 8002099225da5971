// Precompiled, which nearly halves the time that the tests take to build.
#include <gmock/gmock.h>
#include <gst/app/app.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <future>
#include <random>

#include "transfer/pch/threads.hpp"
