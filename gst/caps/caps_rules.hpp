#pragma once

#include <gst/gst.h>

#include <optional>
#include <vector>

#include "gst/caps/audience.hpp"
#include "gst/caps/caps.hpp"
#include "gst/caps/effect.hpp"
#include "gst/caps/video_stream.hpp"
#include "gst/common/handles.hpp"

namespace cudafilters {

/// What negotiation needs to know of a filter. The defaults are those of one that changes each
/// pixel's colour and keeps the format. Caps here are all in system memory; the Negotiator adds
/// CUDA memory.
class CapsRules {
 public:
  CapsRules() = default;
  CapsRules(const CapsRules&) = delete;
  CapsRules& operator=(const CapsRules&) = delete;
  virtual ~CapsRules() = default;

  // On any thread.

  /// What the settings ask for. Frames may get it later, so each method is told the one to go by.
  [[nodiscard]] virtual Effect effect() const { return {}; }
  /// One that needs other caps, and that the stream may yet ask for between its caps and a frame.
  [[nodiscard]] virtual std::optional<Effect> foreseen_effect() const { return std::nullopt; }
  /// What the other pad can have while the `side` pad has this.
  [[nodiscard]] virtual Owned<GstCaps> other_side(GstPadDirection /*side*/,
                                                  const GstStructure* structure,
                                                  const Effect& /*effect*/,
                                                  Labels /*labels*/) const {
    return caps_of(copy_of(structure));
  }
  /// The inputs to ask upstream for first, or null.
  [[nodiscard]] virtual Owned<GstCaps> preferred_inputs() const { return nullptr; }

  // On the streaming thread.

  /// One that the stream will ask for before its next frame, as far as can be told by now.
  [[nodiscard]] virtual std::optional<Effect> announced_effect(GstPad* /*sink_pad*/) const {
    return std::nullopt;
  }

  struct Input {
    const GstStructure* structure = nullptr;  ///< Fixed.
    const VideoStream& stream;
    Effect effect;
    const Audience& audience;
  };
  struct Output {
    Owned<GstStructure> required;
    Owned<GstStructure> preferred;  ///< Values to use where downstream allows. It may be null.
  };
  /// Best first.
  [[nodiscard]] virtual std::vector<Output> outputs(const Input& input) const {
    std::vector<Output> same;
    same.emplace_back(copy_of(input.structure));
    return same;
  }
  /// Picks among what downstream takes of an output. It may give empty caps.
  [[nodiscard]] virtual Owned<GstCaps> fixate(const Input& input, Owned<GstCaps> possible) const {
    return fixate_first(possible.get(), input.stream.info);
  }
  /// Whether frames can pass through.
  [[nodiscard]] virtual bool keeps_pixels(const VideoStream& /*in*/, const VideoStream& /*out*/,
                                          const Effect& /*effect*/) const {
    return false;
  }
};

}  // namespace cudafilters
