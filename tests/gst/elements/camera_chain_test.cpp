// A camera's whole way from Bayer to an encoder's format.
#include "tests/support/backends.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/reference_demosaic.hpp"
#include "tests/support/reference_lut.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::camera_chain_test {
namespace {

class CameraChain : public BackendTest {};
FOR_EACH_BACKEND(CameraChain);

TEST_P(CameraChain, CostsOneUploadAndOneDownloadAndGivesWhatItsElementsGiveOneByOne) {
  const ScratchDirectory files;
  const auto grade = [](const reference::Triple& rgb) {
    return reference::Triple{rgb[1] * rgb[0], rgb[2], 1 - rgb[0]};
  };
  const std::string demosaic = "cudademosaic red-gain=1.5 transfer=srgb";
  const std::array<std::string, 3> filters{
      "cudalens intrinsics=\"800,790,652,349\" distortion=\"-0.3,0.1,0,0\"",
      "cudabalance contrast=1.1 saturation=0.8",
      "cudalut location=" +
          files.write("grade.cube",
                      reference::cube_file({.cube = reference::tabulate_cube(5, grade)}))};
  const Spec out{"NV12", 1280, 720};
  Random random(83);
  reference::Mosaic mosaic{"rggb"};
  mosaic.fill_with_noise(out.width, out.height, random);
  const Bytes raw = mosaic.bytes(mosaic.usual_stride());

  const Harness first(on_backend(demosaic, "cpu"));
  first.set_input(mosaic.caps());
  Buffer frame = first.pass(make_buffer(raw));
  const std::string rgb = Owned<gchar>(gst_caps_to_string(first.output_caps().get())).get();
  const auto alone = [&](const std::string& line, const std::string& wanted) {
    const Harness harness(on_backend(line, "cpu"), wanted);
    harness.set_input(rgb);
    frame = Buffer(gst_buffer_copy_deep(harness.pass(std::move(frame)).get()));
  };
  std::string chain = demosaic;
  for (const std::string& line : filters) {
    alone(line, "");
    chain += " ! " + line;
  }
  alone("cudavideoconvert", out.caps());
  const Image expected = read_buffer(frame.get(), out);

  const Harness harness(with_backend(chain + " ! cudavideoconvert"), out.caps());
  harness.set_input(mosaic.caps());
  for (guint64 frames = 1; frames <= 2; ++frames) {
    EXPECT_EQ(difference(harness.read(harness.pass(make_buffer(raw))), expected), "");
    EXPECT_EQ(harness.total_stats().uploaded, on_device() ? frames * raw.size() : 0);
    EXPECT_EQ(harness.total_stats().downloaded, on_device() ? frames * out.info().size : 0);
  }
}

}  // namespace
}  // namespace test::camera_chain_test
