#include "gst/reporter.hpp"

#include <new>

#include "core/error.hpp"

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
      return {GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND};
    case Error::Kind::gpu_failure:
      break;
  }
  return {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED};
}

void post(GstElement* element, GstMessageType type, const std::exception& cause) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&cause) != nullptr;
  // A compiler's log quotes the user's text, in whatever encoding that has.
  gchar* text = g_utf8_make_valid(out_of_memory ? "Out of host memory" : cause.what(), -1);
  const ErrorCode code = code_of(cause);
  gst_element_message_full(element, type, code.domain, code.code, text, nullptr, __FILE__,
                           GST_FUNCTION, __LINE__);
}

}  // namespace

void Reporter::warn(const std::exception& cause) const noexcept {
  post(element_, GST_MESSAGE_WARNING, cause);
}

void Reporter::error(const std::exception& failure) noexcept {
  const guint hash = g_str_hash(failure.what()) | 1U;
  if (last_error_hash_.exchange(hash) != hash) {
    post(element_, GST_MESSAGE_ERROR, failure);
  }
}

}  // namespace cudafilters
