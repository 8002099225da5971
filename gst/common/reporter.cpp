#include "gst/common/reporter.hpp"

#include <mutex>
#include <new>
#include <string>

#include "core/error.hpp"
#include "gst/common/pipeline_watch.hpp"

namespace cudafilters {
namespace {

struct ErrorCode {
  GQuark domain;
  gint code;
};

ErrorCode code_of(const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  if (error == nullptr) {
    return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED};
  }
  switch (error->kind()) {
    case Error::Kind::bad_input:
      return {GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT};
    case Error::Kind::bad_setting:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_SETTINGS};
    case Error::Kind::no_gpu:
    case Error::Kind::no_file:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
    case Error::Kind::unreadable:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ};
    case Error::Kind::undecodable:
      return {GST_STREAM_ERROR, GST_STREAM_ERROR_DECODE};
    case Error::Kind::unwritable:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_WRITE};
    case Error::Kind::disk_full:
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT};
    case Error::Kind::not_installed:
      return {GST_CORE_ERROR, GST_CORE_ERROR_MISSING_PLUGIN};
    case Error::Kind::gpu_failure:
      break;
  }
  return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED};
}

const char* text_of(const std::exception& cause) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&cause) != nullptr;
  return out_of_memory ? "Out of host memory" : cause.what();
}

void post(GstElement* element, GstMessageType type, const std::exception& cause,
          std::source_location caught) {
  // A compiler's log quotes the user's text, in whatever encoding that has.
  gchar* text = g_utf8_make_valid(text_of(cause), -1);
  const ErrorCode code = code_of(cause);
  const auto* located = dynamic_cast<const Located*>(&cause);
  const std::source_location where = located != nullptr ? located->where : caught;
  gst_element_message_full(element, type, code.domain, code.code, text, nullptr, where.file_name(),
                           where.function_name(), static_cast<gint>(where.line()));
}

}  // namespace

void Reporter::warn(const std::exception& cause, std::source_location caught) const noexcept {
  post(element_, GST_MESSAGE_WARNING, cause, caught);
}

Reporter::StandingWarning Reporter::warn_for_pipeline(const std::exception& cause,
                                                      std::source_location caught) const {
  using Watch = StandingWarning::weak_type;
  const ObjectPtr<GstObject> pipeline = pipeline_of(element_);
  const std::string key = std::string("cudafilters-warning: ") + cause.what();
  static std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto* earlier =
      static_cast<Watch*>(g_object_get_data(G_OBJECT(pipeline.get()), key.c_str()));
  if (StandingWarning standing = earlier != nullptr ? earlier->lock() : nullptr) {
    return standing;
  }
  StandingWarning standing = std::make_shared<bool>();
  g_object_set_data_full(G_OBJECT(pipeline.get()), key.c_str(), new Watch(standing),
                         [](gpointer watch) { delete static_cast<Watch*>(watch); });
  lock.unlock();
  warn(cause, caught);
  return standing;
}

void Reporter::error(const std::exception& failure, std::source_location caught) noexcept {
  const guint hash = g_str_hash(failure.what()) | 1U;
  if (last_error_hash_.exchange(hash) != hash) {
    post(element_, GST_MESSAGE_ERROR, failure, caught);
  }
}

void set_error(GError** error, const std::exception& failure) noexcept {
  const ErrorCode code = code_of(failure);
  g_set_error_literal(error, code.domain, code.code, text_of(failure));
}

}  // namespace cudafilters
