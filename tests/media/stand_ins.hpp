// Elements under nvcodec's names, with software inside, for machines whose GPU lacks the real ones.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>

#include "gst/common/handles.hpp"

namespace test {

/// It is in the registry for as long as it lives, and the real one, if any, before and after.
class StandIn {
 public:
  using Prepare = std::function<void(GstElement*)>;

  /// `prepare` gets each new element, whose pads are "sink" and "src".
  StandIn(const char* name, std::string description, Prepare prepare = nullptr);
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

 private:
  static void build(GTypeInstance* instance, gpointer klass);

  const char* name_;
  const std::string description_;
  const Prepare prepare_;
  const cudafilters::ObjectPtr<GstPluginFeature> real_;
};

}  // namespace test
