#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "cli/filters.hpp"
#include "cli/options.hpp"
#include "gst/media/common/elements.hpp"
#include "gst/media/common/location.hpp"

namespace cudafilters::cli {

constexpr std::string_view kWindow = "window";

struct Job {
  media::Location input;
  std::string output;
  bool is_in_folder = false;  ///< Its name then comes from a file's, and is no pattern.
};

/// cudamediasrc, the filters, the scaler and a sink.
class Pipeline {
 public:
  Pipeline(const Job& job, const Options& options, const Filters& filters);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }

  [[nodiscard]] GstElement* get() const { return pipeline_.get(); }
  [[nodiscard]] GstElement* source() const { return source_.get(); }
  [[nodiscard]] GstElement* sink() const { return sink_.get(); }
  [[nodiscard]] bool has_window() const { return has_window_; }

  /// Written or shown so far.
  [[nodiscard]] std::int64_t frames() const;
  [[nodiscard]] bool has_read_frames() const { return frames_read_ > 0; }
  /// How much has been read, and will be in all, from --start on.
  [[nodiscard]] Time position() const { return Time(position_); }
  [[nodiscard]] std::optional<Time> length() const;
  /// Whether the input has no end of its own.
  [[nodiscard]] bool is_recording() const;

 private:
  void watch_source(bool is_live);
  [[nodiscard]] std::optional<Time> input_length() const;

  const Options& options_;
  const media::Location::Kind input_kind_;
  const bool has_window_;
  std::atomic<std::int64_t> frames_read_ = 0;
  std::atomic<Time::rep> position_ = 0;
  const media::Element pipeline_;
  const media::Element source_;
  const media::Element sink_;
};

}  // namespace cudafilters::cli
