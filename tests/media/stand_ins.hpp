// Elements under the names of those that need hardware, with software inside.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string>
#include <vector>

#include "gst/common/handles.hpp"

namespace test {

/// It is in the registry for as long as it lives, and the real one, if any, before and after.
class StandIn {
 public:
  using Prepare = std::function<void(GstElement*)>;

  /// `prepare` gets each new element, whose pads are "src" and any "sink". It takes the `ignored`
  /// properties of the real one.
  StandIn(const char* name, std::string description, Prepare prepare = nullptr,
          std::vector<const char*> ignored = {});
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

 private:
  static void describe(gpointer klass, gpointer self);
  static void build(GTypeInstance* instance, gpointer klass);
  [[nodiscard]] GParamSpec* real_property(const char* name) const;

  const char* name_;
  const std::string description_;
  const Prepare prepare_;
  const std::vector<const char*> ignored_;
  const cudafilters::ObjectPtr<GstPluginFeature> real_;
};

}  // namespace test
