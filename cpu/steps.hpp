// The CPU's traversal of each step. None allocates or throws.
#pragma once

#include <cstddef>

#include "core/steps/kinds.hpp"

namespace cudafilters::cpu {

void run(const Remap& step, const Task& task);
void run(const ByteRemap& step, const Task& task);
void run(const Mix& step, const Task& task);
void run(const Fill& step, const Task& task);
void run(const Gradient& step, const Task& task);
void run(const Turn& step, const Task& task);
void run(const Turn422& step, const Task& task);
void run(const PixelMap& step, const Task& task);
void run(const Resample& step, const Task& task);
void run(const Reweigh& step, const Task& task);
void run(const Mosaic& step, const Task& task);
void run(const Warp& step, const Task& task);
void run(const Blur& step, const Task& task);
void run(const Blend& step, const Task& task);
void run(const Histogram& step, const Task& task);
void run(const CellSums& step, const Task& task);
void run(const Deinterlace& step, const Task& task);
void run(const ToFloats& step, const Task& task);
void run(const FromTensor& step, const Task& task);
// Only a device can make a UserKernel or a JpegDecoder, so there is none here.
inline void run(const UserCall& /*step*/, const Task& /*task*/) {}
inline void run(const DecodeJpeg& /*step*/, const Task& /*task*/) {}

// How much scratch memory a task needs.
std::size_t scratch_floats(const Resample& step);
std::size_t scratch_floats(const Reweigh& step);
std::size_t scratch_floats(const Mosaic& step);
std::size_t scratch_floats(const Blur& step);
std::size_t scratch_floats(const Blend& step);
std::size_t scratch_floats(const Histogram& step);
template <class Step>
std::size_t scratch_floats(const Step& /*step*/) {
  return 0;
}

}  // namespace cudafilters::cpu
