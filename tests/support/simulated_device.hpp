// A stand-in for a GPU, so that the ordering of transfers is tested where there is none. It tells
// nothing about the kernels, which it replaces with the CPU backend.
#pragma once

#include <memory>

#include "transfer/device.hpp"

namespace test {

/// Its streams run their work as late as they may: when something waits for it. A missing wait
/// therefore gives wrong pixels every time. It fails the test on a copy from pages that are not
/// pinned, and on work whose memory has been released. As the driver does, it refuses to pin
/// pages that are read-only or pinned already.
///
/// It cannot run a user's function. It checks that the text mentions `pixel`, and fills the first
/// plane with the text's last character. A text that mentions `endless` never finishes compiling.
std::shared_ptr<cudafilters::Device> simulated_device();
/// The same, but for what `context` returns.
std::shared_ptr<cudafilters::Device> simulated_device_in_another_context();

}  // namespace test
