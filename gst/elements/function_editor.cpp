#include "gst/elements/function_editor.hpp"

#include <exception>
#include <functional>
#include <utility>

#include "core/error.hpp"

namespace cudafilters {

std::optional<UserFunction> FunctionSetting::load() const {
  if (kind == Kind::none) {
    return std::nullopt;
  }
  return kind == Kind::file ? UserFunction::from_file(value)
                            : UserFunction::from_text("source", value);
}

void KernelTarget::require_device() const {
  if (!device) {
    throw Error(Error::Kind::no_gpu, "A function can only run on a GPU: " + no_device_reason);
  }
}

void BuiltFunction::build_for(const KernelTarget& wanted, const std::stop_token& stop) {
  if (function && (!kernel || target != wanted)) {
    wanted.require_device();
    kernel = wanted.device->build(*function, *wanted.format, stop);
    target = wanted;
  }
}

bool FunctionEditor::set(FunctionSetting::Kind kind, const char* value) {
  const std::scoped_lock lock(mutex_);
  if (value == nullptr && kind != setting_.kind) {
    return false;
  }
  const bool replaces = setting_.kind != kind && setting_.kind != FunctionSetting::Kind::none;
  setting_ = value != nullptr ? FunctionSetting{kind, value} : FunctionSetting{};
  edited_ = true;
  wake_.notify_one();
  return replaces;
}

FunctionSetting FunctionEditor::setting() const {
  const std::scoped_lock lock(mutex_);
  return setting_;
}

std::optional<FunctionSetting> FunctionEditor::build_edits_for(const KernelTarget& target,
                                                               const Reporter& reporter) {
  const std::scoped_lock lock(mutex_);
  target_ = target;
  if (thread_.joinable()) {
    return std::nullopt;
  }
  edited_ = false;
  thread_ = std::thread(&FunctionEditor::serve, this, std::cref(reporter));
  return setting_;
}

std::optional<BuiltFunction> FunctionEditor::take_edit() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(built_, std::nullopt);
}

std::stop_token FunctionEditor::stop_token() const {
  const std::scoped_lock lock(mutex_);
  return stopping_.get_token();
}

void FunctionEditor::start() {
  const std::scoped_lock lock(mutex_);
  stopping_ = {};
}

void FunctionEditor::interrupt() noexcept {
  const std::scoped_lock lock(mutex_);
  stopping_.request_stop();
}

void FunctionEditor::stop() noexcept {
  interrupt();
  {
    const std::scoped_lock lock(mutex_);
    target_.reset();
    wake_.notify_one();
  }
  if (thread_.joinable()) {
    thread_.join();
  }
  take_edit();
}

void FunctionEditor::serve(const Reporter& reporter) {
  while (true) {
    try {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [this] { return edited_ || !target_; });
      if (!target_) {
        return;
      }
      edited_ = false;
      const FunctionSetting setting = setting_;
      const KernelTarget target = *target_;
      lock.unlock();

      std::optional<BuiltFunction> edit = BuiltFunction{setting.load(), {}, nullptr};
      edit->build_for(target, stop_token());
      lock.lock();
      built_.swap(edit);
      lock.unlock();  // An edit that no frame came for is unloaded outside the lock.
    } catch (const std::exception& failure) {
      reporter.warn(failure);
    }
  }
}

}  // namespace cudafilters
