// Precompiled, since reading these takes longer than compiling most of our files.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/pch/standard.hpp"
