#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "tests/bench/plan.hpp"
#include "tests/support/pipeline.hpp"

namespace bench {

enum class Feed {
  pinned,  ///< Takes the pool that downstream proposes.
  camera,  ///< Has a pool of its own, of pageable buffers, as v4l2src does.
  fresh,   ///< A new pageable memory for each frame, as many users of appsrc push.
  cuda,    ///< CUDAMemory, in and out.
  none,    ///< The chain starts with a source.
};

using Expectation = std::function<test::Image(const test::Image&)>;

struct PipelineSetup {
  test::Spec input;
  Feed feed = Feed::pinned;
  std::string chain;
  std::string output_format;  ///< Empty for the input's. More fields of the caps may follow it.
  Expectation expected;       ///< Checked on the first frame, if set.
  int tolerance = 0;
  std::string bayer;          ///< The pattern, if the gray input is a mosaic.
  bool opaque = false;        ///< Otherwise any alpha is noise too.
  std::string colorimetry;    ///< Of the input, if it has one.
  bool like_a_photo = false;  ///< In place of noise.
  bool as_jpeg = false;       ///< The input, which is Y444, comes as a camera's 4:2:2 JPEGs.
  bool has_times = false;     ///< As a mixer needs.
  /// Adds metas to each frame of the ring, once.
  std::function<void(GstBuffer* frame, int index)> decorate;
};

/// A chain between a source that costs nothing a frame and a sink that makes each frame real.
class PipelineRig final : public Rig {
 public:
  explicit PipelineRig(const PipelineSetup& setup);
  ~PipelineRig() override;

  Measurement run() override;
  /// Returns when that many more frames have reached the sink.
  void advance(int frames);
  [[nodiscard]] test::Pipeline& pipeline() { return pipeline_; }

 private:
  static GstPadProbeReturn consume(GstPad* pad, GstPadProbeInfo* info, gpointer self);
  void start_feeding(const test::Image& image);
  void start_feeding_jpegs(const test::Image& image);
  test::Buffer next_frame();

  Feed feed_;
  bool has_times_;
  test::ObjectPtr<GstPad> source_;
  test::ObjectPtr<GstBufferPool> pool_;
  std::vector<test::Buffer> ring_;
  std::size_t pushed_ = 0;
  int frames_a_run_ = 0;

  std::mutex mutex_;  // Guards all below but the pipeline.
  std::condition_variable arrived_;
  std::int64_t consumed_ = 0;
  std::int64_t awaited_ = 0;
  bool keep_next_ = false;
  std::optional<test::Image> kept_;

  test::Pipeline pipeline_;
};

/// Wall and process time of `work`, divided by the frames that it does.
Measurement time_frames(int frames, const std::function<void()>& work);

std::string add_pipeline(Plan& plan, const std::string& name, const PipelineSetup& setup);
/// cudavideoconvert, to a format and size at their default colours. It is checked on one frame.
PipelineSetup conversion(const test::Spec& in, const test::Spec& out, Feed feed,
                         const std::string& properties);
/// cudavideoconvert from P010 in "hlg" or "pq" to SDR NV12, checked on one frame.
PipelineSetup tone_mapping(const std::string& transfer, const test::Spec& in, const test::Spec& out,
                           Feed feed, const std::string& properties);
/// cudavflip on the GPU, checked on one frame.
PipelineSetup flip(const test::Spec& spec, Feed feed);
/// A decoder after a 1080p camera. Output in Y42B is checked on one frame.
PipelineSetup jpeg_camera(const std::string& chain, const std::string& output_format);
/// "cudavflip, camera", for a case's name.
std::string flip_name(Feed feed);
/// "4K NV12", to start a case's name.
std::string label(const test::Spec& spec);
/// "to RGB 640x360", to end a conversion's name.
std::string to(const test::Spec& in, const test::Spec& out);

}  // namespace bench
