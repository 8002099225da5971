#include "cli/options.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <string_view>

#include "cli/failure.hpp"
#include "core/image/picture.hpp"
#include "gst/common/handles.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::cli {
namespace {

constexpr const char* kSummary =
    "Runs video filters on a picture, a video, a camera or a folder.\n\n"
    "  cudafilters phone.mov out.mp4 cudagray ! cudavflip\n"
    "  cudafilters --size 1280x photos small\n"
    "  cudafilters /dev/video0 window cudaflip video-direction=horiz\n\n"
    "INPUT is a file, a folder, an http or rtsp URI, or a camera. OUTPUT is a file that ends in\n"
    ".mp4, .mov, .mkv, .webm, .png, .jpg, .ppm or .pgm, a folder, or the word window.\n"
    "FILTERS are as for gst-launch-1.0. `gst-inspect-1.0 cudafilters` lists ours.";

/// Each file that is open holds its frames, and a video keeps several cores busy by itself.
constexpr unsigned kMostUsualJobs = 8;

/// An option's text, which GLib allocates.
struct Text {
  Text() = default;
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() { g_free(value); }

  gchar* value = nullptr;
};

template <class Number>
std::optional<Number> to_number(std::string_view text, Number least, Number most) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_whole = error == std::errc() && end == text.end();
  return is_whole && number >= least && number <= most ? std::optional(number) : std::nullopt;
}

[[noreturn]] void refuse(const char* option, std::string_view given, const std::string& allowed) {
  throw WrongUse(std::string(option) + " must be " + allowed + ", and is " + std::string(given));
}

int parse_count(const char* option, std::string_view text, int least, int most) {
  const std::optional<int> count = to_number(text, least, most);
  if (!count) {
    refuse(option, text, std::to_string(least) + " to " + std::to_string(most));
  }
  return *count;
}

Time parse_time(const char* option, std::string_view text) {
  double seconds = 0;
  std::string_view rest = text;
  for (int part = 0;; ++part) {
    const std::size_t colon = rest.find(':');
    const std::optional<double> value = to_number(rest.substr(0, colon), 0.0, 1e6);
    if (!value || part > 2 || (part > 0 && *value >= 60)) {
      refuse(option, text, "seconds, or a time such as 1:30");
    }
    seconds = 60 * seconds + *value;
    if (colon == std::string_view::npos) {
      return Time(std::llround(seconds * 1e9));
    }
    rest.remove_prefix(colon + 1);
  }
}

Box parse_size(std::string_view text) {
  const auto side = [](std::string_view digits) {
    return digits.empty() ? std::optional(0) : to_number(digits, 1, kMaxSide);
  };
  const std::size_t cross = text.find_first_of("xX");
  if (cross != std::string_view::npos && text.size() > 1) {
    if (const auto width = side(text.substr(0, cross)), height = side(text.substr(cross + 1));
        width && height) {
      return {*width, *height};
    }
  }
  refuse("--size", text, "as 1280x720, 1280x or x720, with sides of up to 32768");
}

std::string parse_extension(std::string_view text) {
  std::string extension = (text.starts_with('.') ? "" : ".") + std::string(text);
  if (media::output_type("name" + extension) == nullptr || extension.rfind('.') != 0) {
    refuse("--extension", text, "mp4, mov, mkv, webm, png, jpg, jpeg, ppm or pgm");
  }
  return extension;
}

}  // namespace

Options parse_options(int count, char** arguments) {
  Text size;
  Text start;
  Text duration;
  Text quality;
  Text extension;
  Text backend;
  Text jobs;
  gboolean hdr = FALSE;
  gboolean no_sound = FALSE;
  gboolean no_tags = FALSE;
  gboolean overwrite = FALSE;
  gboolean quiet = FALSE;
  gboolean check = FALSE;
  gboolean version = FALSE;
  gchar** words = nullptr;
  // As file names, since those are not converted from the locale's encoding.
  const auto text = [](const char* name, Text& target, const char* shape, const char* help) {
    return GOptionEntry{name, 0,    0, G_OPTION_ARG_FILENAME, static_cast<void*>(&target.value),
                        help, shape};
  };
  const auto flag = [](const char* name, gboolean& target, const char* help) {
    return GOptionEntry{name, 0, 0, G_OPTION_ARG_NONE, &target, help};
  };
  const std::array entries{
      text("size", size, "WxH", "After the filters, scale to fit inside this; also Wx or xH"),
      text("start", start, "TIME", "Begin here, in seconds or as 1:30"),
      text("duration", duration, "TIME", "Take only this much"),
      text("quality", quality, "0-100", "From the smallest file to the best picture (75)"),
      flag("hdr", hdr, "Keep HDR video as HDR"),
      flag("no-sound", no_sound, "Leave out the sound"),
      flag("no-tags", no_tags, "Leave out the title, the date and the camera's data"),
      text("extension", extension, "EXT", "For a folder: the format of every output"),
      text("jobs", jobs, "N", "For a folder: how many files at once (one a core, up to 8)"),
      text("backend", backend, "auto|cuda|cpu", "Where the work is to run (auto)"),
      flag("overwrite", overwrite, "Replace outputs that exist"),
      flag("quiet", quiet, "Print only errors and warnings"),
      flag("check", check, "Say what this machine has, and what to install"),
      flag("version", version, "Print the version"),
      GOptionEntry{G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
                   static_cast<void*>(&words)},
      GOptionEntry{}};
  const std::unique_ptr<GOptionContext, decltype(&g_option_context_free)> parser(
      g_option_context_new("INPUT OUTPUT [FILTERS...]"), g_option_context_free);
  g_option_context_set_summary(parser.get(), kSummary);
  g_option_context_add_main_entries(parser.get(), entries.data(), nullptr);
  GError* error = nullptr;
  g_option_context_parse(parser.get(), &count, &arguments, &error);
  const std::unique_ptr<gchar*, decltype(&g_strfreev)> owned_words(words, g_strfreev);
  if (const Owned<GError> failure{error}) {
    throw WrongUse(std::string(failure->message) + "; see cudafilters --help");
  }
  if (check != FALSE || version != FALSE) {
    return {.task = check != FALSE ? Options::Task::check : Options::Task::version};
  }
  const guint word_count = words != nullptr ? g_strv_length(words) : 0;
  if (word_count < 2) {
    throw WrongUse("Name an input and an output; see cudafilters --help");
  }

  Options options{.input = words[0],
                  .output = words[1],
                  .filters = {words + 2, words + word_count},
                  .hdr = hdr != FALSE,
                  .sound = no_sound == FALSE,
                  .tags = no_tags == FALSE,
                  .overwrite = overwrite != FALSE,
                  .quiet = quiet != FALSE,
                  .jobs = static_cast<int>(std::min(g_get_num_processors(), kMostUsualJobs))};
  if (size.value != nullptr) {
    options.size = parse_size(size.value);
  }
  if (start.value != nullptr) {
    options.start = parse_time("--start", start.value);
  }
  if (duration.value != nullptr &&
      (options.duration = parse_time("--duration", duration.value)) == Time::zero()) {
    refuse("--duration", duration.value, "more than 0");
  }
  if (quality.value != nullptr) {
    options.quality = parse_count("--quality", quality.value, 0, 100);
  }
  if (jobs.value != nullptr) {
    options.jobs = parse_count("--jobs", jobs.value, 1, 256);
  }
  if (extension.value != nullptr) {
    options.extension = parse_extension(extension.value);
  }
  if (backend.value != nullptr) {
    options.backend = backend.value;
    if (options.backend != "auto" && options.backend != "cuda" && options.backend != "cpu") {
      refuse("--backend", backend.value, "auto, cuda or cpu");
    }
  }
  return options;
}

}  // namespace cudafilters::cli
