#include "gst/device/allocation.hpp"

#include <gst/allocators/allocators.h>
#include <gst/video/video.h>

#include <algorithm>
#include <array>
#include <string>

#include "gst/caps/neighbours.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/device/frame_pool.hpp"

namespace cudafilters {
namespace {

/// Never attached to a buffer: listing it is the message. It has no params, which `tee` would drop,
/// and the memory tag keeps elements that make their own frames from passing it on.
GType chain_meta_api() {
  static std::array<const gchar*, 2> tags{GST_META_TAG_MEMORY_STR, nullptr};
  static const GType api = gst_meta_api_type_register("GstCudaFiltersChainMetaAPI", tags.data());
  return api;
}

bool lists_meta(GstQuery* query, GType api) {
  return gst_query_find_allocation_meta(query, api, nullptr) != FALSE;
}

/// What downstream put in the query.
struct Offer {
  ObjectPtr<GstBufferPool> pool;
  PoolSizes sizes;
  ObjectPtr<GstAllocator> allocator;
  GstAllocationParams params{};
  bool video_meta = false;
};

Offer read_offer(GstQuery* query) {
  Offer offer;
  offer.video_meta = lists_meta(query, GST_VIDEO_META_API_TYPE);
  if (gst_query_get_n_allocation_pools(query) > 0) {
    GstBufferPool* pool = nullptr;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, &offer.sizes.size,
                                        &offer.sizes.min_buffers, &offer.sizes.max_buffers);
    offer.pool.reset(pool);
  }
  if (gst_query_get_n_allocation_params(query) > 0) {
    GstAllocator* allocator = nullptr;
    gst_query_parse_nth_allocation_param(query, 0, &allocator, &offer.params);
    offer.allocator.reset(allocator);
  }
  return offer;
}

/// Memory such as fd, dmabuf or shm, which downstream would have to copy our frames into.
bool is_special(const GstAllocator* allocator) {
  return allocator != nullptr && g_strcmp0(allocator->mem_type, GST_ALLOCATOR_SYSMEM) != 0;
}

/// The shared-memory allocator inherits the flag that says otherwise from the fd allocator.
bool allocates_by_size(GstAllocator* allocator) {
  return !GST_OBJECT_FLAG_IS_SET(allocator, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC) ||
         (GST_IS_FD_ALLOCATOR(allocator) && GST_ALLOCATOR_GET_CLASS(allocator)->alloc != nullptr);
}

bool has_special_memory(GstBufferPool* pool) {
  if (pool == nullptr || is_frame_pool(pool)) {
    return false;
  }
  const GType type = G_OBJECT_TYPE(pool);
  const Owned<GstStructure> config(gst_buffer_pool_get_config(pool));
  GstAllocator* allocator = nullptr;
  gst_buffer_pool_config_get_allocator(config.get(), &allocator, nullptr);
  return is_special(allocator) ||
         (type != GST_TYPE_BUFFER_POOL && type != GST_TYPE_VIDEO_BUFFER_POOL);
}

/// Lets the pool pad its rows. That of waylandsink and glupload, on udmabuf, refuses to work
/// otherwise.
void allow_alignment(GstBufferPool* pool, GstStructure* config) {
  constexpr const char* kOption = GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT;
  if (gst_buffer_pool_has_option(pool, kOption) != FALSE &&
      gst_buffer_pool_config_has_option(config, kOption) == FALSE) {
    const GstVideoAlignment none{};
    gst_buffer_pool_config_add_option(config, kOption);
    gst_buffer_pool_config_set_video_alignment(config, &none);
  }
}

bool configure(GstBufferPool* pool, GstCaps* caps, const Offer& offer) {
  const PoolSizes& sizes = offer.sizes;
  Owned<GstStructure> config(gst_buffer_pool_get_config(pool));
  gst_buffer_pool_config_set_params(config.get(), caps, sizes.size, sizes.min_buffers,
                                    sizes.max_buffers);
  GstAllocator* allocator = nullptr;
  gst_buffer_pool_config_get_allocator(config.get(), &allocator, nullptr);
  // A reference of our own, because setting it drops the config's.
  const auto chosen = is_special(allocator) ? add_reference(allocator) : nullptr;
  gst_buffer_pool_config_set_allocator(config.get(), chosen ? chosen.get() : offer.allocator.get(),
                                       &offer.params);
  if (offer.video_meta) {
    gst_buffer_pool_config_add_option(config.get(), GST_BUFFER_POOL_OPTION_VIDEO_META);
    if (!is_frame_pool(pool)) {
      allow_alignment(pool, config.get());
    }
  }
  if (gst_buffer_pool_set_config(pool, gst_structure_copy(config.get())) != FALSE) {
    return true;
  }
  // The pool may have proposed changes that are acceptable. If it has none, trying again could
  // seem to work: GStreamer stores even a refused configuration, and does not ask about it twice.
  Owned<GstStructure> proposal(gst_buffer_pool_get_config(pool));
  return gst_structure_is_equal(proposal.get(), config.get()) == FALSE &&
         gst_buffer_pool_config_validate_params(proposal.get(), caps, sizes.size, sizes.min_buffers,
                                                sizes.max_buffers) != FALSE &&
         gst_buffer_pool_set_config(pool, proposal.release()) != FALSE;
}

/// Downstream's pool, or one around its allocator, if it has memory of its own. Or null.
ObjectPtr<GstBufferPool> downstream_pool(GstCaps* caps, const Offer& offer) {
  if (has_special_memory(offer.pool.get()) && configure(offer.pool.get(), caps, offer)) {
    return add_reference(offer.pool.get());
  }
  if (is_special(offer.allocator.get()) && allocates_by_size(offer.allocator.get())) {
    ObjectPtr<GstBufferPool> pool(gst_video_buffer_pool_new());
    if (configure(pool.get(), caps, offer)) {
      if (gst_buffer_pool_set_active(pool.get(), TRUE) == FALSE) {
        GST_BUFFER_POOL_GET_CLASS(pool.get())->stop(pool.get());  // Frees the frames so far.
        refuse_input(std::string("Downstream's allocator ") +
                     GST_OBJECT_NAME(offer.allocator.get()) + " gave no output frame");
      }
      return pool;
    }
  }
  return nullptr;
}

/// All that `configure` goes by, for a pool of ours.
Owned<GstStructure> request_for(GstCaps* caps, const Offer& offer) {
  Owned<GstStructure> request(gst_structure_new(
      "request", "video-meta", G_TYPE_BOOLEAN, offer.video_meta, "align", G_TYPE_UINT64,
      guint64{offer.params.align}, "prefix", G_TYPE_UINT64, guint64{offer.params.prefix}, "padding",
      G_TYPE_UINT64, guint64{offer.params.padding}, "flags", G_TYPE_UINT, offer.params.flags,
      nullptr));
  gst_buffer_pool_config_set_params(request.get(), caps, offer.sizes.size, offer.sizes.min_buffers,
                                    offer.sizes.max_buffers);
  return request;
}

/// The store, recycling until the last copy of the result is gone.
std::shared_ptr<FrameStore> kept_recycling(const std::shared_ptr<FrameStore>& store) {
  store->start_recycling();
  return {store.get(), [store](FrameStore* kept) { kept->stop_recycling(); }};
}

ObjectPtr<GstBufferPool> own_pool(GstCaps* caps, const Offer& offer, FrameStore& store) {
  ObjectPtr<GstBufferPool> pool = make_frame_pool(store.shared_from_this());
  if (!configure(pool.get(), caps, offer)) {
    throw Error(Error::Kind::bad_input, "The buffer pool that downstream asks for is not possible");
  }
  return pool;
}

void put_pool_first(GstQuery* query, GstBufferPool* pool, const PoolSizes& sizes) {
  if (gst_query_get_n_allocation_pools(query) > 0) {
    gst_query_set_nth_allocation_pool(query, 0, pool, sizes.size, sizes.min_buffers,
                                      sizes.max_buffers);
  } else {
    gst_query_add_allocation_pool(query, pool, sizes.size, sizes.min_buffers, sizes.max_buffers);
  }
}

}  // namespace

bool next_element_is_ours(GstQuery* query) {
  return lists_meta(query, chain_meta_api());
}

const char* Allocation::decide(GstQuery* query, GpuAccess& gpu,
                               const std::shared_ptr<Residence>& residence) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  const VideoStream stream = VideoStream::from_caps(caps);
  Offer offer = read_offer(query);
  PoolSizes& sizes = offer.sizes;
  sizes.size = std::max(sizes.size, static_cast<guint>(stream.info.size));

  ObjectPtr<GstBufferPool> pool = stream.cuda_memory ? gpu.cuda_pool(offer.pool.get(), caps, sizes)
                                                     : downstream_pool(caps, offer);
  const char* choice = stream.cuda_memory ? "GStreamer's CUDA pool, as the caps require"
                                          : "downstream's, since it has memory of its own";
  if (pool) {
    output_ = {};
  } else {
    const bool chained = next_element_is_ours(query);
    choice = !residence ? "ours, in host memory, for the CPU backend"
             : chained  ? "ours, on the GPU, since the next element is ours too"
                        : "ours, pinned, since downstream reads on the CPU";
    sizes.size = static_cast<guint>(stream.info.size);
    const FrameStore::Provision provision{.pinned = !chained, .surface = stream.picture.geometry()};
    if (!output_.store || !output_.store->provides(residence.get(), provision)) {
      output_ = {};
      output_.store = kept_recycling(std::make_shared<FrameStore>(residence, provision));
    }
    Owned<GstStructure> request = request_for(caps, offer);
    if (!output_.pool || gst_structure_is_equal(request.get(), output_.request.get()) == FALSE) {
      output_.pool = own_pool(caps, offer, *output_.store);
      output_.request = std::move(request);
    }
    pool = add_reference(output_.pool.get());
    // Now, so that the first frame does not wait for the allocations.
    if (gst_buffer_pool_set_active(pool.get(), TRUE) == FALSE) {
      throw OutOfHostMemory();
    }
  }

  put_pool_first(query, pool.get(), sizes);
  return choice;
}

void Allocation::propose(GstQuery* query, GpuAccess& gpu, bool on_gpu, GstPad* sink_pad) {
  gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
  GstCaps* caps = nullptr;
  gboolean need_pool = FALSE;
  gst_query_parse_allocation(query, &caps, &need_pool);
  if (caps == nullptr) {
    return;
  }
  if (on_gpu) {
    gst_query_add_allocation_meta(query, chain_meta_api(), nullptr);
  }

  const VideoStream stream = VideoStream::from_caps(caps);
  // This is videocrop's only way with CUDA memory. With system memory it is better left to copy:
  // once it has begun to use the meta, it goes on doing so whatever is linked in our place.
  if (stream.cuda_memory) {
    gst_query_add_allocation_meta(query, GST_VIDEO_CROP_META_API_TYPE, nullptr);
  }
  // We hold nothing from one frame to the next, so a camera with few buffers keeps all of them.
  // A decoder that lends out CUDA surfaces needs one more while we push our output. Older
  // videorates drop a pool whose least and most are equal, 0 too.
  Offer offer;
  offer.sizes.min_buffers =
      stream.cuda_memory || (on_gpu && upstream_has_videorate(sink_pad)) ? 1 : 0;
  offer.sizes.size = static_cast<guint>(stream.info.size);
  ObjectPtr<GstBufferPool> pool;
  if (stream.cuda_memory) {
    input_ = {};
    pool = need_pool != FALSE ? gpu.cuda_pool(nullptr, caps, offer.sizes) : nullptr;
  } else if (need_pool != FALSE) {
    if (const Geometry geometry = stream.picture.geometry(); geometry != input_.geometry) {
      input_ = {kept_recycling(std::make_shared<FrameStore>()), geometry};
    }
    // A new pool on the same frames: upstream cannot configure one that it is still using.
    pool = own_pool(caps, offer, *input_.store);
  }
  gst_query_add_allocation_pool(query, pool.get(), offer.sizes.size, offer.sizes.min_buffers, 0);
}

void add_held_buffers(GstQuery* proposal, GstQuery* decided) {
  if (gst_query_get_n_allocation_pools(proposal) > 0) {
    Offer offer = read_offer(proposal);
    offer.sizes.min_buffers += read_offer(decided).sizes.min_buffers;
    put_pool_first(proposal, offer.pool.get(), offer.sizes);
  }
}

bool propose_pool_to_importer(GstQuery* query, GstPad* sink_pad) {
  GstCaps* caps = nullptr;
  gst_query_parse_allocation(query, &caps, nullptr);
  Offer offer = read_offer(query);
  if (caps == nullptr || offer.pool || !upstream_imports_buffers(sink_pad)) {
    return false;
  }
  offer.sizes.size = static_cast<guint>(VideoStream::from_caps(caps).info.size);
  put_pool_first(query, own_pool(caps, offer, *std::make_shared<FrameStore>()).get(), offer.sizes);
  return true;
}

}  // namespace cudafilters
