#pragma once

#include <gst/gst.h>

#include <atomic>
#include <memory>

#include "gst/common/handles.hpp"

namespace cudafilters::media {

/// Sources send EOS after an error too, so only the bus tells a whole stream from a broken one.
/// This notes the errors of a sink and of what feeds it, but not those of other branches.
class UpstreamErrors {
 public:
  explicit UpstreamErrors(GstPad* sink_pad);
  UpstreamErrors(const UpstreamErrors&) = delete;
  UpstreamErrors& operator=(const UpstreamErrors&) = delete;
  ~UpstreamErrors();

  [[nodiscard]] bool any() const { return watch_->has_seen_one; }

 private:
  struct Watch {
    ObjectPtr<GstPad> pad;
    std::atomic<bool> has_seen_one = false;
  };

  const std::shared_ptr<Watch> watch_;  // A message may still be on its way when we are gone.
  ObjectPtr<GstBus> bus_;
  gulong handler_ = 0;
};

}  // namespace cudafilters::media
