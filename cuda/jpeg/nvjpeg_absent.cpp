// Stands in for the decoder in a build with a toolkit that has no nvjpeg.h.
#include "core/error.hpp"
#include "cuda/jpeg/session.hpp"

namespace cudafilters::cuda {

std::unique_ptr<JpegSession> open_jpeg_session() {
  throw Error(Error::Kind::bad_setting,
              "cudafilters was built without nvJPEG. Install libnvjpeg-dev and build again");
}

}  // namespace cudafilters::cuda
