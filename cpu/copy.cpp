#include "cpu/copy.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cudafilters::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void stream(ConstPlane from, Plane to, Extent extent) {
  const hn::ScalableTag<std::uint64_t> words;
  const std::size_t vector_bytes = hn::Lanes(words) * sizeof(std::uint64_t);
  const auto row_bytes = static_cast<std::size_t>(extent.row_bytes);
  for (int y = 0; y < extent.rows; ++y) {
    const std::uint8_t* in = from.at(0, y);
    std::uint8_t* out = to.at(0, y);
    std::size_t byte =
        std::min((0 - reinterpret_cast<std::uintptr_t>(out)) % vector_bytes, row_bytes);
    std::memcpy(out, in, byte);
    for (; byte + vector_bytes <= row_bytes; byte += vector_bytes) {
      hn::Stream(hn::LoadU(words, reinterpret_cast<const std::uint64_t*>(in + byte)), words,
                 reinterpret_cast<std::uint64_t*>(out + byte));
    }
    std::memcpy(out + byte, in + byte, row_bytes - byte);
  }
  hwy::FlushStream();
}

}  // namespace
}  // namespace cudafilters::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudafilters::cpu {

HWY_EXPORT(stream);

void copy_rows(ConstPlane from, Plane to, Extent extent) {
  for (int y = 0; y < extent.rows; ++y) {
    std::memcpy(to.at(0, y), from.at(0, y), extent.row_bytes);
  }
}

void stream_rows(ConstPlane from, Plane to, Extent extent) {
  HWY_DYNAMIC_DISPATCH(stream)(from, to, extent);
}

}  // namespace cudafilters::cpu
#endif
