// What a file's name says of its format. The command reads this too.
#pragma once

#include <glib.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>

namespace cudafilters::media {

enum class FileFormat { mp4, mov, matroska, webm, png, jpeg, ppm, pgm };

struct OutputType {
  std::string_view extension;
  FileFormat format;
  const char* muxer = nullptr;  ///< As libavformat calls it. A picture has none.

  [[nodiscard]] bool is_picture() const { return muxer == nullptr; }
  [[nodiscard]] bool is_mp4_kin() const {
    return format == FileFormat::mp4 || format == FileFormat::mov;
  }
};

inline constexpr auto kOutputTypes = std::to_array<OutputType>({
    {".mp4", FileFormat::mp4, "mp4"},
    {".mov", FileFormat::mov, "mov"},
    {".mkv", FileFormat::matroska, "matroska"},
    {".webm", FileFormat::webm, "webm"},
    {".png", FileFormat::png},
    {".jpg", FileFormat::jpeg},
    {".jpeg", FileFormat::jpeg},
    {".ppm", FileFormat::ppm},
    {".pgm", FileFormat::pgm},
});

/// With its dot, in small letters.
inline std::string extension_of(const std::filesystem::path& file) {
  std::string extension = file.extension();
  std::ranges::transform(extension, extension.begin(), g_ascii_tolower);
  return extension;
}

/// Null for a name that we cannot write.
inline const OutputType* output_type(const std::filesystem::path& file) {
  const auto* found = std::ranges::find(kOutputTypes, extension_of(file), &OutputType::extension);
  return found != kOutputTypes.end() ? found : nullptr;
}

inline std::string why_unknown_extension(const std::string& file) {
  std::string text = "The name " + file + " must end in one of";
  for (const OutputType& type : kOutputTypes) {
    text.append(" ").append(type.extension);
  }
  return text;
}

/// How the sink ends its refusal to replace a file.
constexpr std::string_view kExistsAlready = " exists already";

/// Where a file is written until it is whole.
inline std::filesystem::path partial_name(const std::filesystem::path& file) {
  return std::filesystem::path(file).replace_extension(".partial" + file.extension().string());
}

}  // namespace cudafilters::media
