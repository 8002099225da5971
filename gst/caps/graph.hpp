// Walks from a pad through the elements that its frames pass.
#pragma once

#include <gst/gst.h>

#include <functional>
#include <string_view>
#include <vector>

#include "gst/common/handles.hpp"

namespace cudafilters {

/// A pad that frames pass on their way to or from us, and its element.
struct Neighbour {
  enum class Role {
    unlinked,
    ours,
    carrier,     ///< Hands frames on in any memory: a queue, a tee, videorate.
    cpu_filter,  ///< Agrees to any memory, but works on the CPU: videocrop, videoscale.
    end,         ///< Has caps of its own: a decoder, an encoder, a source or a sink.
  };

  ObjectPtr<GstPad> pad;
  ObjectPtr<GstElement> element;
  std::vector<ObjectPtr<GstPad>> far_pads;
  Role role = Role::unlinked;

  /// With no `name`, any element of the plugin.
  [[nodiscard]] bool is_from(const char* plugin, const char* name = nullptr) const;
  /// Whether its classification has this text, such as "Muxer".
  [[nodiscard]] bool has_class(std::string_view text) const;
  /// Whether streams part or meet here, as in a tee or a funnel, or may once a pad is added.
  [[nodiscard]] bool is_junction() const;
  /// What a capsfilter is set to, or null for another element.
  [[nodiscard]] Owned<GstCaps> filter_caps() const;
  /// Whether the template of one of the far pads allows a media type, in whatever memory.
  [[nodiscard]] bool far_side_has(const char* media_type) const;
};

using NeighbourTest = std::function<bool(const Neighbour&)>;

/// Goes away from a pad, along every branch. `visit` says whether to go on through a neighbour.
void walk(GstPad* start, const NeighbourTest& visit);
/// Whether that walk meets a `wanted` neighbour. It goes through those that `passes`, or all.
bool meets(GstPad* start, const NeighbourTest& wanted, const NeighbourTest& passes = nullptr);

}  // namespace cudafilters
