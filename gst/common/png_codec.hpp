// libpng's reader or writer, whose failures are jumps.
#pragma once

#include <png.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdint>
#include <cstdio>
#include <span>

namespace cudafilters {

class PngCodec {
  std::array<char, 128> failure_{};  // First, since making `png` may fail too.

 public:
  enum class Use { read, write };

  explicit PngCodec(Use use)
      : png((use == Use::read ? png_create_read_struct : png_create_write_struct)(
            PNG_LIBPNG_VER_STRING, &failure_, jump_out, [](png_structp, png_const_charp) {})),
        info(png_create_info_struct(png)),
        use_(use) {}
  PngCodec(const PngCodec&) = delete;
  PngCodec& operator=(const PngCodec&) = delete;
  ~PngCodec() {
    if (use_ == Use::read) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }

  /// Says whether the calls succeeded. A failure jumps out of them, so they may own nothing.
  [[nodiscard]] bool attempt(const auto& calls) {
    if (info == nullptr) {
      return false;
    }
    if (setjmp(png_jmpbuf(png)) != 0) {
      return false;
    }
    calls();
    return true;
  }

  /// Reads up to the pixels, whatever their number. `rest` is then what is still to be read.
  [[nodiscard]] bool read_header(std::span<const std::uint8_t>& rest) {
    return attempt([&] {
      png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      png_set_read_fn(png, &rest, read_bytes);
      png_read_info(png, info);
    });
  }

  /// Why the last attempt failed.
  [[nodiscard]] const char* failure() const { return failure_.data(); }

  png_structp png;
  png_infop info;

 private:
  [[noreturn]] static void jump_out(png_structp png, png_const_charp message) {
    auto& failure = *static_cast<decltype(failure_)*>(png_get_error_ptr(png));
    static_cast<void>(std::snprintf(failure.data(), failure.size(), "%s", message));
    png_longjmp(png, 1);
  }

  static void read_bytes(png_structp png, png_bytep target, std::size_t count) {
    auto& rest = *static_cast<std::span<const std::uint8_t>*>(png_get_io_ptr(png));
    if (count > rest.size()) {
      png_error(png, "cut short");
    }
    std::copy_n(rest.begin(), count, target);
    rest = rest.subspan(count);
  }

  Use use_;
};

}  // namespace cudafilters
