#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/error.hpp"
#include "core/ops/flip.hpp"
#include "gst/base/filter.hpp"

namespace cudafilters {

/// A filter whose streaming thread has a copy of the settings, which changes only between two
/// frames, and whose frames pass through while those are neutral.
template <class Settings, const auto& Rows>
class TunedFilter : public Filter, public PropertyTable<Settings, Rows> {
 public:
  void start(Backend& backend) override {
    backend_ = &backend;
    has_caps_ = false;
    adopted_version_.reset();
    take_changes();
  }

  void configure(const VideoStream& /*in*/) override { has_caps_ = true; }

  bool apply_changes(GstPad* /*source_pad*/) final {
    const bool was_neutral = is_neutral();
    take_changes();
    if (is_neutral() && !was_neutral) {
      rest();
    }
    return was_neutral != is_neutral();
  }

  [[nodiscard]] bool keeps_pixels(const VideoStream& /*in*/, const VideoStream& /*out*/,
                                  const Effect& /*effect*/) const final {
    return is_neutral();
  }

  [[nodiscard]] bool needs_new_plan(const FrameInfo& /*frame*/) override { return changed_; }

  Operation operation(const FrameInfo& frame) final {
    changed_ = false;
    return is_neutral() ? copy_operation(frame.in.picture) : plan(frame);
  }

 protected:
  // For the streaming thread, and for start.

  /// Checks new settings, and may put back parts of `settings()`.
  virtual void adopt(Settings& /*next*/) {}
  /// Takes up a file that has been read, and says whether there was one.
  virtual bool adopt_file() { return false; }
  /// Whether no sample would change.
  [[nodiscard]] virtual bool is_neutral() const { return false; }
  /// The settings have become neutral, so no frames come for a while.
  virtual void rest() {}
  [[nodiscard]] virtual Operation plan(const FrameInfo& frame) = 0;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] Backend& backend() const { return *backend_; }
  [[nodiscard]] const Reporter& reporter() const { return backend_->reporter(); }

  /// Says whether `step` returned. Its Error is fatal until the stream has caps. After that it is a
  /// warning, which other settings that change meanwhile do not repeat.
  template <class Step>
  bool attempt(const Step& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (!has_caps_) {
        throw;
      }
      complaints_.emplace_back(error.what());
      if (std::ranges::find(earlier_complaints_, complaints_.back()) == earlier_complaints_.end()) {
        reporter().warn(error);
      }
      return false;
    }
  }

  /// For a text that is read as soon as it is set, so that a bad one cannot take the place of a
  /// good one that no frame has seen yet. `adopt` gives the result to `complain_of`.
  template <class Step>
  static std::optional<Error> fault_of(const Step& read) {
    try {
      read();
      return std::nullopt;
    } catch (const Error& error) {
      return error;
    }
  }

  void complain_of(const std::optional<Error>& fault) {
    if (fault) {
      attempt([&] { throw Error(*fault); });
    }
  }

  void warn_once(bool& told, const std::string& text) const {
    if (!std::exchange(told, true)) {
      reporter().warn(Error(Error::Kind::bad_input, text));
    }
  }

 private:
  void take_changes() {
    if (const std::uint64_t version = this->version(); adopted_version_ != version) {
      Settings next = this->wanted();
      earlier_complaints_ = std::exchange(complaints_, {});
      adopt(next);
      settings_ = std::move(next);
      adopted_version_ = version;
      changed_ = true;
    }
    changed_ = adopt_file() || changed_;
  }

  Backend* backend_ = nullptr;
  Settings settings_;
  std::optional<std::uint64_t> adopted_version_;
  bool has_caps_ = false;
  bool changed_ = false;  // Since the last plan.
  std::vector<std::string> complaints_;
  std::vector<std::string> earlier_complaints_;
};

}  // namespace cudafilters
