#include "tests/bench/pipeline_rig.hpp"

#ifdef HAVE_CUDA_MEMORY
#include <gst/cuda/gstcuda.h>
#endif

#include <algorithm>
#include <chrono>
#include <ctime>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "tests/bench/scenery.hpp"
#include "tests/support/cutout.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/jpeg.hpp"
#include "tests/support/reference.hpp"
#include "tests/support/reference_light.hpp"
#include "tests/support/ring.hpp"

namespace bench {
namespace {

constexpr int kRingFrames = 8;
constexpr double kMicrosecondsARun = 100e3;
constexpr int kMapCuda = GST_MAP_FLAG_LAST << 1;

std::string media_type(Feed feed) {
  return feed == Feed::cuda ? "video/x-raw(memory:CUDAMemory)" : "video/x-raw";
}

std::string input_caps(const PipelineSetup& setup) {
  if (setup.as_jpeg) {
    return "image/jpeg,framerate=60/1";
  }
  if (!setup.bayer.empty()) {
    return "video/x-bayer,format=" + setup.bayer + ",width=" + std::to_string(setup.input.width) +
           ",height=" + std::to_string(setup.input.height) + ",framerate=30/1";
  }
  const std::string caps = setup.input.caps();
  return media_type(setup.feed) + caps.substr(caps.find(',')) +
         (setup.colorimetry.empty() ? "" : ",colorimetry=" + setup.colorimetry);
}

std::string launch_line(const PipelineSetup& setup) {
  const std::string format = setup.output_format.empty() ? setup.input.format : setup.output_format;
  const std::string head = setup.feed == Feed::none
                               ? setup.chain + " ! " + input_caps(setup)
                               : "capsfilter name=head caps=\"" + input_caps(setup) + "\" ! " +
                                     setup.chain + " ! " + media_type(setup.feed) +
                                     ",format=" + format;
  return head + " ! fakesink sync=false async=false enable-last-sample=false";
}

/// Pictures are slow to make at these sizes, and consecutive cases mostly want the same.
const test::Image& picture_for(const PipelineSetup& setup) {
  static std::optional<test::Image> last;
  static std::tuple<std::string, bool, bool> last_kind;
  const test::Spec& spec = setup.input;
  const std::tuple kind{spec.caps(), setup.opaque, setup.like_a_photo};
  if (!last || last_kind != kind) {
    test::Random random(1);
    if (setup.like_a_photo) {
      last = scenery(spec);
    } else {
      last = setup.opaque ? test::opaque_noise(spec, random) : test::Image::noise(spec, random);
    }
    last_kind = kind;
  }
  return *last;
}

/// They differ in size, as a camera's do, so that no wait can learn one exact time.
test::Bytes camera_jpeg(const test::Image& image, int frame) {
  return test::encode_jpeg(image.components, {.quality = 89 + (frame % 3)});
}

}  // namespace

Measurement time_frames(int frames, const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  work();
  const std::chrono::duration<double, std::micro> wall = std::chrono::steady_clock::now() - start;
  return {wall.count() / frames,
          1e6 * static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC / frames};
}

PipelineRig::PipelineRig(const PipelineSetup& setup)
    : feed_(setup.feed),
      has_times_(setup.has_times),
      keep_next_(setup.expected != nullptr),
      pipeline_(launch_line(setup)) {
  gst_pad_add_probe(GST_BASE_SINK_PAD(pipeline_.element("fakesink")), GST_PAD_PROBE_TYPE_BUFFER,
                    consume, this, nullptr);
  if (!pipeline_.play()) {
    throw std::runtime_error(pipeline_.error_text());
  }
  const test::Image& image = picture_for(setup);
  if (feed_ != Feed::none) {
    source_.reset(GST_PAD(gst_object_ref_sink(gst_pad_new("src", GST_PAD_SRC))));
    const test::ObjectPtr<GstPad> head(
        gst_element_get_static_pad(pipeline_.element("head"), "sink"));
    gst_pad_link_full(source_.get(), head.get(), GST_PAD_LINK_CHECK_NOTHING);
    gst_pad_set_active(source_.get(), TRUE);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_pad_push_event(source_.get(), gst_event_new_stream_start("benchmark"));
    gst_pad_push_event(source_.get(),
                       gst_event_new_caps(test::parse_caps(input_caps(setup)).get()));
    gst_pad_push_event(source_.get(), gst_event_new_segment(&segment));
    setup.as_jpeg ? start_feeding_jpegs(image) : start_feeding(image);
    for (int index = 0; setup.decorate && index < kRingFrames; ++index) {
      setup.decorate(ring_[index].get(), index);
    }
  }
  advance(feed_ == Feed::camera ? 3 * kRingFrames : kRingFrames);  // Until it is pinned.
  if (setup.expected) {
    const std::string wrong =
        test::difference(kept_.value(), setup.expected(image), setup.tolerance);
    kept_.reset();
    if (!wrong.empty()) {
      throw WrongOutput(wrong);
    }
  }
  const double each = time_frames(4, [this] { advance(4); }).microseconds;
  frames_a_run_ = std::max(static_cast<int>(kMicrosecondsARun / each), kRingFrames);
}

PipelineRig::~PipelineRig() {
  ring_.clear();
  if (pool_) {
    gst_buffer_pool_set_active(pool_.get(), FALSE);
  }
}

void PipelineRig::start_feeding(const test::Image& image) {
  const test::Owned<GstCaps> caps(gst_pad_get_current_caps(source_.get()));
  const test::Owned<GstQuery> query(gst_query_new_allocation(caps.get(), TRUE));
  GstBufferPool* pool = nullptr;
  guint size = 0;
  const bool takes_pool = feed_ == Feed::pinned || feed_ == Feed::cuda;
  if (takes_pool && gst_pad_peer_query(source_.get(), query.get()) != FALSE &&
      gst_query_get_n_allocation_pools(query.get()) > 0) {
    gst_query_parse_nth_allocation_pool(query.get(), 0, &pool, &size, nullptr, nullptr);
  }
  pool_.reset(pool);
  if (pool != nullptr) {
    GstStructure* config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps.get(), size, 0, 0);
    gst_buffer_pool_set_config(pool, config);
    gst_buffer_pool_set_active(pool, TRUE);
  } else {
    pool_ = test::make_fixed_pool(image.spec, kRingFrames);
  }
  for (int frame = 0; frame < kRingFrames; ++frame) {
    GstBuffer* buffer = ring_.emplace_back(test::acquire(pool_.get())).get();
    if (frame == 0) {
      test::write_buffer(buffer, image);
    } else {
      std::ranges::copy(test::Mapped(ring_[0].get(), GST_MAP_READ).bytes(),
                        test::Mapped(buffer, GST_MAP_WRITE).data());
    }
  }
}

void PipelineRig::start_feeding_jpegs(const test::Image& image) {
  for (int frame = 0; frame < kRingFrames; ++frame) {
    ring_.push_back(test::make_buffer(camera_jpeg(image, frame)));
  }
}

test::Buffer PipelineRig::next_frame() {
  GstBuffer* buffer = ring_[pushed_++ % ring_.size()].get();
  if (has_times_) {
    GST_BUFFER_PTS(buffer) = gst_util_uint64_scale(pushed_ - 1, GST_SECOND, 30);
    GST_BUFFER_DURATION(buffer) =
        gst_util_uint64_scale(pushed_, GST_SECOND, 30) - GST_BUFFER_PTS(buffer);
  }
  // For writing, so that no upload can be skipped.
  const test::Mapped mapped(
      buffer, static_cast<GstMapFlags>(GST_MAP_WRITE | (feed_ == Feed::cuda ? kMapCuda : 0)));
  const gsize size = mapped.bytes().size();
  return test::Buffer(feed_ == Feed::fresh
                          ? gst_buffer_new_wrapped_full(GstMemoryFlags{}, mapped.data(), size, 0,
                                                        size, nullptr, nullptr)
                          : gst_buffer_ref(buffer));
}

void PipelineRig::advance(int frames) {
  std::unique_lock lock(mutex_);
  awaited_ = consumed_ + frames;
  lock.unlock();
  for (int frame = 0; feed_ != Feed::none && frame < frames; ++frame) {
    if (gst_pad_push(source_.get(), next_frame().release()) != GST_FLOW_OK) {
      throw std::runtime_error("the chain refused a frame. " + pipeline_.error_text());
    }
  }
  lock.lock();
  if (!arrived_.wait_for(lock, std::chrono::seconds(30),
                         [this] { return consumed_ >= awaited_; })) {
    throw std::runtime_error("frames stopped coming. " + pipeline_.error_text());
  }
}

Measurement PipelineRig::run() {
  return time_frames(frames_a_run_, [this] { advance(frames_a_run_); });
}

GstPadProbeReturn PipelineRig::consume(GstPad* pad, GstPadProbeInfo* info, gpointer self) {
  auto& rig = *static_cast<PipelineRig*>(self);
  GstBuffer* buffer = GST_PAD_PROBE_INFO_BUFFER(info);
  if (rig.feed_ != Feed::cuda) {
    const test::Mapped made_real(buffer, GST_MAP_READ);
  } else {
#ifdef HAVE_CUDA_MEMORY
    gst_cuda_memory_sync(GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, 0)));
#endif
  }
  const std::scoped_lock lock(rig.mutex_);
  if (std::exchange(rig.keep_next_, false)) {
    rig.kept_ = test::read_buffer(
        buffer, test::spec_of(test::Owned<GstCaps>(gst_pad_get_current_caps(pad)).get()));
  }
  if (++rig.consumed_ == rig.awaited_) {
    rig.arrived_.notify_one();
  }
  return GST_PAD_PROBE_OK;
}

std::string add_pipeline(Plan& plan, const std::string& name, const PipelineSetup& setup) {
  return plan.add(label(setup.input) + ' ' + name,
                  [setup] { return std::make_unique<PipelineRig>(setup); });
}

PipelineSetup conversion(const test::Spec& in, const test::Spec& out, Feed feed,
                         const std::string& properties) {
  const auto expected = [out](const test::Image& image) {
    constexpr test::reference::Colour kHighDefinition{0.2126, 0.0722, true, false};
    return test::reference::rounded(
        test::reference::convert(image, out, {.in = kHighDefinition, .out = kHighDefinition}));
  };
  return {
      in,
      feed,
      "cudavideoconvert " + properties,
      out.format + ",width=" + std::to_string(out.width) + ",height=" + std::to_string(out.height),
      expected,
      1};
}

PipelineSetup tone_mapping(const std::string& transfer, const test::Spec& in, const test::Spec& out,
                           Feed feed, const std::string& properties) {
  PipelineSetup setup = conversion(in, out, feed, properties);
  setup.colorimetry = "bt2100-" + transfer;
  setup.like_a_photo = true;
  setup.expected = [=](const test::Image& image) {
    return test::reference::rounded(test::reference::convert_light(
        image, out, {{0.2627, 0.0593, true}, {0.2126, 0.0722, true}}, {transfer, "bt2020"}, {}));
  };
  return setup;
}

PipelineSetup flip(const test::Spec& spec, Feed feed) {
  return {spec, feed, "cudavflip backend=cuda", "",
          [](const test::Image& in) { return test::reference::flip(in); }};
}

PipelineSetup jpeg_camera(const std::string& chain, const std::string& output_format) {
  PipelineSetup setup{{"Y444", 1920, 1080}, Feed::camera, chain, output_format};
  setup.like_a_photo = true;
  setup.as_jpeg = true;
  setup.tolerance = 2;
  if (output_format == "Y42B") {
    setup.expected = [](const test::Image& in) {
      test::Image out({"Y42B", in.spec.width, in.spec.height});
      out.components = test::decode_jpeg(camera_jpeg(in, 0)).value();
      return out;
    };
  }
  return setup;
}

std::string flip_name(Feed feed) {
  return feed == Feed::cuda     ? "cudavflip, CUDAMemory"
         : feed == Feed::pinned ? "cudavflip, pinned"
         : feed == Feed::camera ? "cudavflip, camera"
                                : "cudavflip, fresh";
}

std::string label(const test::Spec& spec) {
  const std::string size = spec.height > 1080 ? std::to_string(spec.width / 960) + "K"
                                              : std::to_string(spec.height) + "p";
  return size + ' ' + spec.format;
}

std::string to(const test::Spec& in, const test::Spec& out) {
  return "to " + out.format +
         (in.width == out.width
              ? ""
              : ' ' + std::to_string(out.width) + 'x' + std::to_string(out.height));
}

}  // namespace bench
