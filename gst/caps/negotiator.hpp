#pragma once

#include <gst/base/gstbasetransform.h>

#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "gst/caps/caps_rules.hpp"
#include "gst/common/reporter.hpp"

namespace cudafilters {

/// Agrees on a filter's caps with its neighbours, and so decides which effect its frames get.
///
/// A change of effect, such as a quarter turn, may need other input than is arriving. Caps queries
/// then go by the new effect, and frames keep the old one until upstream has followed.
class Negotiator {
 public:
  Negotiator(GstBaseTransform* element, const CapsRules& rules, const Reporter& reporter,
             std::function<Readiness()> readiness)
      : element_(element), rules_(rules), reporter_(reporter), readiness_(std::move(readiness)) {}

  // On any thread.

  /// What frames get.
  [[nodiscard]] Effect effect() const;
  /// The answer to a caps query of the `side` pad. `wanted` may be null.
  [[nodiscard]] Owned<GstCaps> query_caps(GstPadDirection side, const GstCaps* wanted);
  /// What the other pad can have while the `side` pad has `caps`.
  [[nodiscard]] Owned<GstCaps> other_side(GstPadDirection side, const GstCaps* caps,
                                          const Effect& effect, Labels labels = Labels::any) const;

  // On the streaming thread, or when there is none.

  enum class Moment { event, frame };
  /// Takes up the filter's settings, as far as this input allows. True if the effect changed.
  bool follow_settings(const GstCaps* input, Moment moment);
  /// Empty if downstream takes none of the filter's outputs.
  [[nodiscard]] Owned<GstCaps> choose_output(const GstCaps* input);
  /// Forgets the stream's earlier effects.
  void reset();

 private:
  struct Wish {
    Effect effect;
    std::optional<Effect> earlier;  ///< The last one before it that needs other caps.
  };

  Wish current_wish();
  /// As `query_caps`, for caps that say nothing of overlays.
  [[nodiscard]] Owned<GstCaps> answer(GstPadDirection side, const GstCaps* wanted);
  void wait_for_upstream(const Effect& effect);
  // The two halves of a caps query: to the far pad's peer, and back.
  [[nodiscard]] Owned<GstCaps> ask_beyond(GstPadDirection side, const GstCaps* wanted,
                                          const Effect& effect) const;
  [[nodiscard]] Owned<GstCaps> answer_from(const GstCaps* beyond, GstPadDirection side,
                                           const GstCaps* wanted, const Effect& effect,
                                           Labels labels) const;
  /// Those of the system memory `outputs` that it takes, in either memory.
  [[nodiscard]] Owned<GstCaps> allowed_downstream(const GstCaps* outputs) const;
  /// Fixed and in system memory, or empty.
  [[nodiscard]] Owned<GstCaps> best_output(const CapsRules::Input& input) const;
  /// The caps that the source pad has, in system memory, if they are to stay. Otherwise null.
  [[nodiscard]] Owned<GstCaps> kept_output(const GstCaps* input);
  /// Fixed and in system memory, or empty. Sets the trim.
  [[nodiscard]] Owned<GstCaps> new_output(const GstCaps* input, const VideoStream& in);
  void find_audience(const GstCaps* input);
  /// Makes each odd side even, if downstream leaves it free.
  [[nodiscard]] Trim trim_to_even(Owned<GstCaps>& fixed) const;
  [[nodiscard]] bool downstream_allows(const GstCaps* input, const Effect& effect) const;
  [[nodiscard]] bool upstream_could_serve(const Effect& effect) const;

  GstBaseTransform* element_;
  const CapsRules& rules_;
  const Reporter& reporter_;
  const std::function<Readiness()> readiness_;

  mutable std::mutex mutex_;  // Guards these three, which are empty until a stream's first caps.
  std::optional<Wish> wish_;
  std::optional<Effect> effect_;
  Trim trim_;
  AskedSize asked_;

  // For the streaming thread.
  Audience audience_;
  Owned<GstCaps> input_for_audience_;
  bool has_frames_ = false;
  Owned<GstCaps> input_for_kept_output_;
  std::optional<Effect> asked_upstream_for_;
  guint64 frames_waited_ = 0;
};

}  // namespace cudafilters
