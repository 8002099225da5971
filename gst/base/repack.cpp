#include "gst/base/repack.hpp"

#include <algorithm>

#include "core/ops/flip.hpp"
#include "cpu/plan.hpp"
#include "gst/device/buffer_access.hpp"
#include "gst/device/buffer_layout.hpp"
#include "gst/metas/metas.hpp"

namespace cudafilters {
namespace {

/// Takes each luma sample from one pixel further right. Chroma stays, as it does in videocrop.
void advance_luma(ConstPlane from, Plane to, const Picture& picture) {
  const Component luma = picture.format->layout()[0];
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const int byte = (x * luma.step) + (luma.bit / 8);
      std::copy_n(from.at(byte + luma.step, y), luma.step / 2, to.at(byte, y));
    }
  }
}

}  // namespace

Owned<GstBuffer> repack(GstBuffer* input, const VideoStream& stream) {
  const BufferAccess from(input, stream, GST_MAP_READ, nullptr);
  Owned<GstBuffer> output(gst_buffer_new_allocate(nullptr, stream.info.size, nullptr));
  if (!output) {
    throw OutOfHostMemory();
  }
  gst_buffer_memset(output.get(), 0, 0, stream.info.size);
  const BufferAccess to(output.get(), stream, GST_MAP_WRITE, nullptr);
  const Planes source = from.endpoint().planes;
  cpu::Workers none;
  cpu::Plan().run(shared(copy_operation(stream.picture)), source, to.endpoint().planes, none, 1);
  if (crop_splits_texels(input, stream.picture)) {
    advance_luma(source[0], to.endpoint().planes[0], stream.picture);
  }
  carry_metadata(input, stream, output.get(), stream, {.changes_colours = false});
  return output;
}

}  // namespace cudafilters
