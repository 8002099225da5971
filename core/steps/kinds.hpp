// The kinds of step. Each has a header here, and a file in cpu/ and in cuda/kernels/.
#pragma once

#include "core/plan/task.hpp"

namespace cudafilters {

struct Remap;
struct ByteRemap;
struct Mix;
struct Fill;
struct Gradient;
struct Turn;
struct Turn422;
struct PixelMap;
struct Resample;
struct Reweigh;
struct Mosaic;
struct Warp;
struct Blur;
struct Blend;
struct Histogram;
struct CellSums;
struct Deinterlace;
struct ToFloats;
struct FromTensor;
struct UserCall;
struct DecodeJpeg;

/// Calls `visitor(step)` with the step as its own kind, which need not be defined there.
template <class Visitor>
void visit_step(const AnyStep& step, const Visitor& visitor) {
  const auto among = [&]<class... Steps>() {
    static_cast<void>(((step.as<Steps>() != nullptr && (visitor(*step.as<Steps>()), true)) || ...));
  };
  among.template operator()<Remap, ByteRemap, Mix, Fill, Gradient, Turn, Turn422, PixelMap,
                            Resample, Reweigh, Mosaic, Warp, Blur, Blend, Histogram, CellSums,
                            Deinterlace, ToFloats, FromTensor, UserCall, DecodeJpeg>();
}

}  // namespace cudafilters
