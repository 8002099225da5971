// The deinterlacer, for each field, beside FFmpeg's bwdif.
#include "tests/bench/ffmpeg_peer.hpp"
#include "tests/bench/pipeline_rig.hpp"

#ifdef HAVE_CUDA
#include "core/ops/deinterlace.hpp"
#include "cuda/open.hpp"
#include "tests/bench/kernel_rig.hpp"
#endif

namespace bench {
namespace {

using test::Spec;

Measurement for_each_field(const Measurement& frame) {
  return {frame.microseconds / 2, frame.cpu_microseconds / 2};
}

class FieldRig final : public Rig {
 public:
  explicit FieldRig(const PipelineSetup& setup) : rig_(setup) {}
  Measurement run() override { return for_each_field(rig_.run()); }

 private:
  PipelineRig rig_;
};

std::string add_deinterlacer(Plan& plan, const Spec& spec, Feed feed, const std::string& properties,
                             const std::string& note) {
  const PipelineSetup setup{spec, feed, "cudavideodeinterlace mode=interlaced " + properties};
  return plan.add(label(spec) + " field, cudavideodeinterlace, " + note,
                  [setup] { return std::make_unique<FieldRig>(setup); });
}

std::string add_bwdif(Plan& plan, const Spec& spec, const char* format, bool on_gpu) {
  const std::string filter = on_gpu ? "bwdif_cuda" : "bwdif";
  return add_ffmpeg(plan, label(spec) + " field, FFmpeg's " + filter + (on_gpu ? "" : ", 1 thread"),
                    {.format = format,
                     .width = spec.width,
                     .height = spec.height,
                     .filters = filter + "=mode=send_field:parity=tff",
                     .on_gpu = on_gpu,
                     .frames_for_each = 2});
}

#ifdef HAVE_CUDA
/// All the kernels of a frame: the copy that keeps it, and one for each field.
class FieldKernelsRig final : public Rig {
 public:
  explicit FieldKernelsRig(const Spec& spec) : store_{picture_of(spec)} {}

  Measurement run() override {
    const std::vector ages{2, 2, 1, 1, 0, 0};
    const std::array operations{shared(store_.keep()), shared(store_.deinterlace({ages, 2, 0})),
                                shared(store_.deinterlace({ages, 3, 1}))};
    const auto work = [&](const auto& in, const auto& out, cudaStream_t native_stream) {
      auto* stream = reinterpret_cast<cudafilters::StreamHandle>(native_stream);
      for (const cudafilters::SharedOperation& operation : operations) {
        plan_.begin_frame(operation, stream);
        std::vector<const cudafilters::Band*> bands;
        for (const auto& band : plan_.schedule().bands([](int /*pass*/) { return 1; })) {
          bands.push_back(&band);
        }
        plan_.launch(bands, in, out, stream);
      }
    };
    const cudafilters::Geometry geometry = store_.frame.geometry();
    return for_each_field(bench_.time(geometry, geometry, work, 100));
  }

 private:
  cudafilters::FieldStore store_;
  KernelBench bench_;
  cudafilters::Residence residence_{cudafilters::cuda::open_primary(0),
                                    std::make_shared<cudafilters::Traffic>()};
  cudafilters::Plan plan_{residence_};
};
#endif

}  // namespace

void plan_cpu_deinterlacing(Plan& plan) {
  for (const auto& [format, peers] :
       {std::pair{"I420", "yuv420p"}, {"I420_10LE", "yuv420p10le"}, {"GRAY16_LE", "gray16le"}}) {
    const Spec spec{format, 1920, 1080};
    plan.compare(
        "", add_deinterlacer(plan, spec, Feed::camera, "backend=cpu n-threads=1", "1 CPU thread"),
        add_bwdif(plan, spec, peers, false), 1);
  }
}

#ifdef HAVE_CUDA
void plan_gpu_deinterlacing(Plan& plan) {
  for (const auto& [format, peers, target] :
       {std::tuple{"NV12", "nv12", 2.0}, {"P010_10LE", "p010le", 0.0}}) {
    const Spec spec = uhd(format);
    const std::string peer = add_bwdif(plan, spec, peers, true);
    plan.compare("",
                 plan.add(label(spec) + " field, the deinterlacer's kernels",
                          [spec] { return std::make_unique<FieldKernelsRig>(spec); }),
                 peer, target);
#ifdef HAVE_CUDA_MEMORY
    plan.compare("", add_deinterlacer(plan, spec, Feed::cuda, "backend=cuda", "CUDAMemory"), peer,
                 target);
#endif
  }
  plan.compare("", add_deinterlacer(plan, uhd("NV12"), Feed::pinned, "backend=cuda", "pinned"),
               add_pipeline(plan, flip_name(Feed::pinned), flip(uhd("NV12"), Feed::pinned)));
}
#endif

}  // namespace bench
