#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>

#include "core/image/view.hpp"
#include "tests/support/image.hpp"

namespace bench {

using NppCall =
    std::function<void(const cudafilters::Planes&, const cudafilters::Planes&, cudaStream_t)>;

/// NPP's nearest call for the work, or null if it has none or was not found. For a quarter turn it
/// is the transposition, which moves the same bytes the same distances.
NppCall npp_peer(const test::Spec& spec, const std::string& work);

/// The same for a conversion. It gives RGB for RGBA and RGBP, and I420 for NV12 from RGBA. A change
/// of size is by Lanczos, on RGBA.
NppCall npp_peer(const test::Spec& from, const test::Spec& to);

/// All are null if NPP was not found. They give RGBA of that size.
struct NppPicturePeers {
  NppCall demosaic;  ///< Bilinear, with a choice of direction for green.
  NppCall remap;
  NppCall table;  ///< Trilinear, of 33 points.
  NppCall gauss;  ///< 13x13.
};
NppPicturePeers npp_picture_peers(const test::Spec& spec);

}  // namespace bench
