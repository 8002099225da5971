#include "core/error.hpp"
#include "gst/elements/overlay/artwork.hpp"

namespace cudafilters {
namespace {

[[noreturn]] void refuse(const std::string& work, const std::string& way_out) {
  throw Error(Error::Kind::not_installed,
              "This build cannot " + work +
                  ". Install the headers of Pango and libpng (libpango1.0-dev on Debian and "
                  "Ubuntu) and build again" +
                  way_out);
}

}  // namespace

Sprite read_png(const std::string& path) {
  refuse("read the picture in " + path, "");
}

Typesetter open_typesetter() {
  refuse("draw labels", ", or set draw-labels=false");
}

}  // namespace cudafilters
