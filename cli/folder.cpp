#include "cli/folder.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "cli/failure.hpp"
#include "cli/progress.hpp"
#include "cli/run.hpp"
#include "gst/media/common/file_names.hpp"

namespace cudafilters::cli {
namespace {

namespace fs = std::filesystem;

// With those that cannot be read, since a photo that is passed over in silence is a photo lost.
constexpr auto kPictureExtensions = std::to_array<std::string_view>(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".pbm", ".pgm",
     ".ppm", ".pnm", ".pam", ".avif", ".heic", ".heif"});
constexpr auto kVideoExtensions = std::to_array<std::string_view>(
    {".mp4", ".m4v", ".mov", ".3gp",  ".3g2", ".mkv",  ".webm",  ".avi",
     ".gif", ".ts",  ".mts", ".m2ts", ".mpg", ".mpeg", ".vob",   ".flv",
     ".wmv", ".asf", ".ogv", ".mxf",  ".dv",  ".y4m",  ".mjpeg", ".mjpg"});

struct Item {
  fs::path input;
  fs::path output;
  std::string failure;
  bool is_done = false;
};

/// The name under the output folder, or nothing for a file that is no picture or video.
std::optional<fs::path> output_name(fs::path name, const Options& options) {
  const std::string extension = media::extension_of(name);
  const bool is_picture = std::ranges::count(kPictureExtensions, extension) > 0;
  // macOS keeps a file's attributes beside it, under its name after "._".
  if ((!is_picture && std::ranges::count(kVideoExtensions, extension) == 0) ||
      name.filename().string().starts_with("._")) {
    return std::nullopt;
  }
  if (options.extension) {
    return name.replace_extension(*options.extension);
  }
  return media::output_type(name) != nullptr ? name : name += is_picture ? ".png" : ".mp4";
}

void gather(const fs::path& below, const Options& options, std::vector<Item>& items) {
  const fs::path folder = options.input / below;
  std::error_code error;
  std::set<fs::directory_entry> entries;
  for (fs::directory_iterator each(folder, error); !error && each != end(each);
       each.increment(error)) {
    entries.insert(*each);
  }
  if (error) {
    items.push_back({folder, {}, "Cannot read " + folder.string() + ": " + error.message()});
  }
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = below / entry.path().filename();
    if (!entry.is_directory(error)) {
      if (const std::optional<fs::path> output = output_name(name, options)) {
        items.push_back({entry.path(), options.output / *output});
      }
    } else if (!entry.is_symlink(error) && !fs::equivalent(entry, options.output, error)) {
      gather(name, options, items);
    }
  }
}

/// Fails each item whose file, or partial file, is an input or an earlier item's.
void refuse_clashes(std::vector<Item>& items) {
  const auto place = [](const fs::path& file) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(file, ignored), ignored);
  };
  std::map<fs::path, std::string> taken;
  for (const Item& item : items) {
    taken.emplace(place(item.input), "is an input");
  }
  for (Item& item : items) {
    const std::array files{item.output, media::partial_name(item.output)};
    for (const fs::path& file : files) {
      if (const auto found = taken.find(place(file));
          found != taken.end() && item.failure.empty()) {
        item.failure =
            item.input.string() + " would go to " + file.string() + ", which " + found->second;
      }
    }
    for (const fs::path& file : files) {
      if (item.failure.empty()) {
        taken.emplace(place(file), "is the output of " + item.input.string());
      }
    }
  }
}

void make_folder(const fs::path& folder) {
  if (std::error_code error; !fs::create_directories(folder, error) && error) {
    throw std::runtime_error("Cannot make the folder " + folder.string() + ": " + error.message());
  }
}

std::string joined(const std::set<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    text += (text.empty() ? "" : " and ") + name;
  }
  return text.empty() ? "none" : text;
}

/// The items, and what has become of them. Any thread may use it.
class Work {
 public:
  Work(std::vector<Item>& items, const Options& options, const Filters& filters)
      : items_(items), options_(options), filters_(filters) {}

  void take_items() {
    std::unique_lock lock(mutex_);
    while (next_ < items_.size() && !is_interrupted()) {
      Item& item = items_[next_++];
      lock.unlock();
      const std::optional<Outcome> outcome = convert(item);
      lock.lock();
      ++finished_;
      if (outcome) {
        frames += outcome->frames;
        backends.insert(outcome->backend);
        decoders.insert(outcome->decoder);
        encoders.insert(outcome->encoder);
      }
      changed_.notify_one();
    }
  }

  void show_until_finished(const ProgressBar& bar) {
    std::unique_lock lock(mutex_);
    while (finished_ < items_.size() && !is_interrupted()) {
      bar.show(frames, static_cast<double>(finished_) / static_cast<double>(items_.size()));
      changed_.wait_for(lock, std::chrono::milliseconds(100));
    }
  }

  // Of the items that were converted. Read them once the threads have ended.
  std::int64_t frames = 0;
  std::set<std::string> backends;
  std::set<std::string> decoders;
  std::set<std::string> encoders;

 private:
  std::optional<Outcome> convert(Item& item) const {
    if (!item.failure.empty()) {
      return std::nullopt;
    }
    try {
      make_folder(item.output.parent_path());
      Outcome outcome =
          run({media::Location::find(item.input), item.output, true}, options_, filters_);
      item.is_done = true;
      return outcome;
    } catch (const std::exception& failure) {
      const std::string sentence = failure.what();
      const bool names_it = sentence.find(item.input.string()) != std::string::npos;
      item.failure = names_it ? sentence : item.input.string() + ": " + sentence;
      return std::nullopt;
    }
  }

  std::vector<Item>& items_;
  const Options& options_;
  const Filters& filters_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  std::size_t finished_ = 0;
};

}  // namespace

bool convert_folder(const Options& options, const Filters& filters) {
  std::error_code ignored;
  if (!fs::is_directory(options.output, ignored) &&
      (options.output == kWindow || media::output_type(options.output) != nullptr)) {
    throw WrongUse(options.input + " is a folder, so the output must be a folder too");
  }
  std::vector<Item> items;
  gather({}, options, items);
  if (items.empty()) {
    throw std::runtime_error(options.input + " has no pictures or videos");
  }
  make_folder(options.output);
  refuse_clashes(items);

  const ProgressBar bar(options.quiet);
  Work work(items, options, filters);
  {
    std::vector<std::jthread> threads;
    while (threads.size() < std::min<std::size_t>(options.jobs, items.size())) {
      threads.emplace_back(&Work::take_items, &work);
    }
    work.show_until_finished(bar);
  }
  ProgressBar::erase();
  for (const Item& item : items) {
    if (!item.failure.empty()) {
      complain(item.failure);
    }
  }
  const auto total = static_cast<std::int64_t>(items.size());
  const std::int64_t done = std::ranges::count(items, true, &Item::is_done);
  if (!options.quiet) {
    say("Wrote " + (done < total ? std::to_string(done) + " of " : "") + counted(total, "file") +
        ": " + bar.summary(work.frames) + ", backend " + joined(work.backends) + ", decoder " +
        joined(work.decoders) + ", encoder " + joined(work.encoders));
  }
  return done == total;
}

}  // namespace cudafilters::cli
