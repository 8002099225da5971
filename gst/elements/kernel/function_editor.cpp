#include "gst/elements/kernel/function_editor.hpp"

#include "core/error.hpp"

namespace cudafilters {

std::optional<UserFunction> FunctionSetting::load() const {
  if (location) {
    return UserFunction::from_file(*location);
  }
  return source ? std::optional(UserFunction::from_text("source", *source)) : std::nullopt;
}

void KernelTarget::require_device() const {
  if (!device) {
    throw Error(Error::Kind::no_gpu, "A function can only run on a GPU: " + no_device_reason);
  }
}

void BuiltFunction::build_for(const KernelTarget& wanted, const std::stop_token& stop) {
  if (function && (!kernel || target != wanted)) {
    wanted.require_device();
    kernel = wanted.device->build(*function, wanted.shape, stop);
    target = wanted;
  }
}

void FunctionEditor::build_edits_for(const KernelTarget& target, const Reporter& reporter) {
  const std::scoped_lock lock(mutex_);
  target_ = target;
  loader_.play(reporter);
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
  loader_.stop();
  const std::scoped_lock lock(mutex_);
  target_.reset();
}

BuiltFunction FunctionEditor::build(const FunctionSetting& setting) const {
  BuiltFunction edit{setting.load(), {}, nullptr};
  std::unique_lock lock(mutex_);
  const std::optional<KernelTarget> target = target_;
  lock.unlock();
  if (target) {
    edit.build_for(*target, stop_token());
  }
  return edit;
}

}  // namespace cudafilters
