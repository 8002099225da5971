// Both sides of the allocation query.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "gst/device/gpu_access.hpp"
#include "transfer/frame_store.hpp"

namespace cudafilters {

/// Whether the answer came from one of our elements on a GPU, and from nothing else.
bool next_element_is_ours(GstQuery* query);

/// One element's answers. It remembers them, so that a query which asks for the same again gets the
/// same frames. For the streaming thread.
class Allocation {
 public:
  /// Leaves the pool for our output first in the query. `residence` is null on the CPU backend.
  /// Returns which it is and why, for the log.
  const char* decide(GstQuery* query, GpuAccess& gpu, const std::shared_ptr<Residence>& residence);

  /// Says which layouts we read, and offers a pool to fill: on a GPU, of pinned or CUDA memory. On
  /// the CPU it is for the producers that cannot do without one, such as a camera in `userptr`
  /// mode.
  void propose(GstQuery* query, GpuAccess& gpu, bool on_gpu, GstPad* sink_pad);

 private:
  // Both stores keep their idle frames while they are held here, even with no pool active.
  struct Output {
    std::shared_ptr<FrameStore> store;
    Owned<GstStructure> request;  ///< What the pool was configured for.
    ObjectPtr<GstBufferPool> pool;
  };
  struct Input {
    std::shared_ptr<FrameStore> store;
    Geometry geometry{};
  };

  Output output_;
  Input input_;
};

/// For an element that may pass upstream's buffers on: asks for as many more as downstream holds.
void add_held_buffers(GstQuery* proposal, GstQuery* decided);

/// Adds a pool to an answer that lacks one, if upstream cannot do without. Says whether it did.
/// Other cameras are better off with none: they then copy when downstream holds their buffers.
bool propose_pool_to_importer(GstQuery* query, GstPad* sink_pad);

}  // namespace cudafilters
