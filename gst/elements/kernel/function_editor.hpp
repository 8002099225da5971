#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "core/steps/user_kernel.hpp"
#include "gst/base/loader.hpp"
#include "transfer/device.hpp"

namespace cudafilters {

/// Where a function is to come from. At most one is set.
struct FunctionSetting {
  std::optional<std::string> source;
  std::optional<std::string> location;

  [[nodiscard]] bool is_set() const { return source || location; }
  [[nodiscard]] std::optional<UserFunction> load() const;
};

/// What a kernel is built for.
struct KernelTarget {
  std::shared_ptr<Device> device;  ///< Null if there is no GPU, and then:
  std::string no_device_reason;
  UserShape shape;

  /// Throws if there is no GPU.
  void require_device() const;
  bool operator==(const KernelTarget&) const = default;
};

/// A function and its kernel. With no function, frames pass through.
struct BuiltFunction {
  std::optional<UserFunction> function;
  KernelTarget target;
  std::shared_ptr<const UserKernel> kernel;

  /// Builds the kernel, unless it is for this target already. It is null if `stop` came first.
  void build_for(const KernelTarget& wanted, const std::stop_token& stop);
};

/// Has a Loader read and build each new function. Any thread may call it.
class FunctionEditor {
 public:
  void set(const FunctionSetting& setting) {
    loader_.load([this, setting] { return build(setting); });
  }

  /// Until the first call since a stop, edits are only read, and `take_edit` does that.
  void build_edits_for(const KernelTarget& target, const Reporter& reporter);
  /// The last edit, once.
  std::optional<BuiltFunction> take_edit() { return loader_.take(); }
  /// Is requested by `interrupt`, until the next `start`.
  [[nodiscard]] std::stop_token stop_token() const;
  void start();
  /// Makes builds give up, those of the caller of `build_edits_for` too.
  void interrupt() noexcept;
  /// Drops a build in progress.
  void stop() noexcept;

 private:
  [[nodiscard]] BuiltFunction build(const FunctionSetting& setting) const;

  mutable std::mutex mutex_;  // Guards these two.
  std::stop_source stopping_;
  std::optional<KernelTarget> target_;
  Loader<BuiltFunction> loader_;
};

}  // namespace cudafilters
