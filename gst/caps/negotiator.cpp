#include "gst/caps/negotiator.hpp"

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "gst/caps/colour.hpp"
#include "gst/caps/neighbours.hpp"
#include "gst/common/debug.hpp"

namespace cudafilters {
namespace {

bool is_empty(const Owned<GstCaps>& caps) {
  return gst_caps_is_empty(caps.get()) != FALSE;
}

Owned<GstCaps> merge(Owned<GstCaps> first, Owned<GstCaps> second) {
  return Owned<GstCaps>(gst_caps_merge(first.release(), second.release()));
}

/// The same caps, with those that are also `preferred` first.
Owned<GstCaps> put_first(const GstCaps* preferred, Owned<GstCaps> caps) {
  Owned<GstCaps> first = intersect(preferred, caps.get());
  return merge(std::move(first), std::move(caps));
}

Owned<GstCaps> ask_peer(GstPad* pad, const Owned<GstCaps>& wanted) {
  return Owned<GstCaps>(gst_pad_peer_query_caps(pad, wanted.get()));
}

bool names_rgb(const GstStructure* structure) {
  const gchar* name = gst_structure_get_string(structure, "format");
  const Format* format = name != nullptr ? find_format(name) : nullptr;
  return format != nullptr && format->family() == Family::rgb;
}

/// In any memory.
Owned<GstCaps> format_and_size_of(const GstCaps* caps) {
  Owned<GstCaps> part(gst_caps_new_empty_simple("video/x-raw"));
  gst_caps_set_features_simple(part.get(), gst_caps_features_new_any());
  for (const char* field : {"format", "width", "height"}) {
    if (const GValue* value = gst_structure_get_value(gst_caps_get_structure(caps, 0), field)) {
      gst_caps_set_value(part.get(), field, value);
    }
  }
  return part;
}

}  // namespace

Effect Negotiator::effect() const {
  const std::scoped_lock lock(mutex_);
  Effect effect = effect_ ? *effect_ : rules_.effect();
  effect.trim = trim_;
  effect.asked = asked_;
  return effect;
}

void Negotiator::reset() {
  has_frames_ = false;
  asked_upstream_for_.reset();
  input_for_audience_.reset();
  input_for_kept_output_.reset();
  const std::scoped_lock lock(mutex_);
  trim_ = {};
  asked_ = {};
  wish_.reset();
  effect_.reset();
}

// Queries come here too, since upstream may act on a setting that no frame ever sees.
Negotiator::Wish Negotiator::current_wish() {
  const std::scoped_lock lock(mutex_);
  Wish wish{rules_.effect(), std::nullopt};
  if (wish_) {
    wish.earlier = wish_->effect.needs_same_caps_as(wish.effect) ? wish_->earlier : wish_->effect;
  }
  if (effect_) {
    wish_ = wish;
  }
  return wish;
}

Owned<GstCaps> Negotiator::other_side(GstPadDirection side, const GstCaps* caps,
                                      const Effect& effect, Labels labels) const {
  const bool with_cuda = readiness_().takes_cuda_memory;
  const auto template_of = [&](bool sink) {
    return Owned<GstCaps>(
        gst_pad_get_pad_template_caps(sink ? element_->sinkpad : element_->srcpad));
  };
  const Owned<GstCaps> ours = intersect(caps, template_of(side == GST_PAD_SINK).get());
  Owned<GstCaps> others(gst_caps_new_empty());
  for (guint index = 0; index < gst_caps_get_size(ours.get()); ++index) {
    if (with_cuda || !names_cuda_memory(ours.get(), index)) {
      others =
          merge(std::move(others),
                rules_.other_side(side, gst_caps_get_structure(ours.get(), index), effect, labels));
    }
  }
  return intersect(in_each_memory(others.get(), with_cuda).get(),
                   template_of(side != GST_PAD_SINK).get());
}

Owned<GstCaps> Negotiator::ask_beyond(GstPadDirection side, const GstCaps* wanted,
                                      const Effect& effect) const {
  Owned<GstCaps> wanted_beyond = wanted != nullptr ? other_side(side, wanted, effect) : nullptr;
  if (wanted_beyond && is_empty(wanted_beyond)) {
    return wanted_beyond;
  }
  return ask_peer(side == GST_PAD_SINK ? element_->srcpad : element_->sinkpad, wanted_beyond);
}

Owned<GstCaps> Negotiator::answer_from(const GstCaps* beyond, GstPadDirection side,
                                       const GstCaps* wanted, const Effect& effect,
                                       Labels labels) const {
  Owned<GstCaps> caps =
      other_side(side == GST_PAD_SINK ? GST_PAD_SRC : GST_PAD_SINK, beyond, effect, labels);
  if (effect.orientation == Orientation{} && effect.crop == Margins{} &&
      effect.output == FixedOutput{}) {
    // Equal caps are the least work. But a change of format gives any range and matrix exactly,
    // which a converter that is asked for them does not. Nor does a source draw limited-range RGB.
    const Owned<GstCaps> equal(gst_caps_copy(beyond));
    for (guint index = 0; index < gst_caps_get_size(equal.get()); ++index) {
      GstStructure* structure = gst_caps_get_structure(equal.get(), index);
      if (!effect.keeps_format || (effect.takes_any_size && names_rgb(structure))) {
        gst_structure_remove_field(structure, "colorimetry");
      }
    }
    caps = put_first(equal.get(), std::move(caps));
  } else if (effect.takes_any_size && side == GST_PAD_SINK) {
    // Or a turn that starts while playing would send a free source back to its default size. Our
    // own current caps would do that too, and would outlast a change of stream.
    if (const Owned<GstCaps> made = unscaled_source_caps(element_->sinkpad)) {
      Owned<GstCaps> same = intersect(caps.get(), format_and_size_of(made.get()).get());
      caps = merge(std::move(same), std::move(caps));
    }
  }
  return wanted != nullptr ? intersect(caps.get(), wanted) : std::move(caps);
}

Owned<GstCaps> Negotiator::query_caps(GstPadDirection side, const GstCaps* wanted) {
  if (side != GST_PAD_SINK || !overlays_may_be_attached(element_->sinkpad)) {
    return answer(side, wanted);
  }
  const Owned<GstCaps> plain = wanted != nullptr ? without_overlays(wanted) : nullptr;
  Owned<GstCaps> caps = also_with_overlays(answer(side, plain.get()).get());
  return wanted != nullptr ? intersect(caps.get(), wanted) : std::move(caps);
}

Owned<GstCaps> Negotiator::answer(GstPadDirection side, const GstCaps* wanted) {
  const Wish wish = current_wish();
  Owned<GstCaps> beyond = ask_beyond(side, wanted, wish.effect);
  Owned<GstCaps> caps = answer_from(beyond.get(), side, wanted, wish.effect, Labels::true_only);
  // Whoever has a choice is to pick the best. Whoever has none, or checks a link, gets the rest.
  // Only a turn has any rest.
  if (wish.effect.orientation != Orientation{} && (wanted == nullptr || is_empty(caps))) {
    caps =
        merge(std::move(caps), answer_from(beyond.get(), side, wanted, wish.effect, Labels::any));
  }
  const std::optional<Effect> second = wish.earlier ? wish.earlier : rules_.foreseen_effect();
  if (second && (wanted == nullptr || (is_empty(caps) && side == GST_PAD_SINK))) {
    if (wanted != nullptr) {
      beyond = ask_beyond(side, wanted, *second);
    }
    caps = merge(std::move(caps), answer_from(beyond.get(), side, wanted, *second, Labels::any));
  }
  if (side == GST_PAD_SRC) {
    return caps;
  }
  if (const Owned<GstCaps> preferred = rules_.preferred_inputs()) {
    caps = put_first(in_each_memory(preferred.get(), true).get(), std::move(caps));
  }
  return offer_upstream(std::move(caps), wanted, element_->sinkpad, readiness_().has_started);
}

bool Negotiator::downstream_allows(const GstCaps* input, const Effect& effect) const {
  return !is_empty(ask_peer(element_->srcpad, other_side(GST_PAD_SINK, input, effect)));
}

bool Negotiator::upstream_could_serve(const Effect& effect) const {
  const Owned<GstCaps> needed =
      other_side(GST_PAD_SRC, ask_peer(element_->srcpad, nullptr).get(), effect);
  return !is_empty(needed) && !is_empty(ask_peer(element_->sinkpad, needed));
}

void Negotiator::wait_for_upstream(const Effect& effect) {
  constexpr guint64 kPatience = 250;  // A default queue holds 200 frames.
  if (std::exchange(asked_upstream_for_, effect) != effect) {
    GST_INFO_OBJECT(element_, "the new setting needs other input, so it waits for that");
    gst_base_transform_reconfigure_sink(element_);
    frames_waited_ = 0;
  } else if (++frames_waited_ == kPatience) {
    reporter_.warn(Error(Error::Kind::bad_setting,
                         "The new setting needs other caps, and upstream does not send "
                         "them. Frames go on as before"));
  }
}

bool Negotiator::follow_settings(const GstCaps* input, Moment moment) {
  const Wish wish = current_wish();
  const std::optional<Effect> before = effect_;  // Only this thread writes it.
  // Some muxers refuse a second size, even before the first frame.
  Effect next = moment == Moment::event
                    ? rules_.announced_effect(element_->sinkpad).value_or(wish.effect)
                    : wish.effect;
  const std::optional<Effect> foreseen =
      moment == Moment::event ? rules_.foreseen_effect() : std::nullopt;
  if (next != wish.effect && !downstream_allows(input, next)) {
    next = wish.effect;
  }
  const bool in_doubt = moment == Moment::event || !before || !before->needs_same_caps_as(next);
  if (in_doubt && (wish.earlier || foreseen) && !downstream_allows(input, next)) {
    // A stream's first frame has no earlier look to keep, so it cannot wait.
    const bool can_wait = wish.earlier && (moment == Moment::event || has_frames_);
    if (can_wait && downstream_allows(input, *wish.earlier) && upstream_could_serve(next)) {
      wait_for_upstream(next);
      next = *wish.earlier;
    } else if (foreseen && downstream_allows(input, *foreseen)) {
      GST_INFO_OBJECT(element_, "these caps only fit if a tag follows, so one is expected");
      next = *foreseen;
    }
  }
  if (foreseen && !next.crop_leaves_part_of(VideoStream::from_caps(input).picture)) {
    GST_INFO_OBJECT(element_, "this crop only fits if a tag follows, so one is expected");
    next = *foreseen;
  }
  if (next == wish.effect) {
    asked_upstream_for_.reset();
  }
  // A phone that is turned must not end its recording, so the picture gets borders.
  const bool is_turned_by_tag = before && before->upright.transpose != next.upright.transpose &&
                                before->orientation.transpose != next.orientation.transpose;
  if (is_turned_by_tag && next.takes_any_size && is_size_bound(element_->srcpad, has_frames_)) {
    input_for_kept_output_.reset(gst_pad_get_current_caps(element_->sinkpad));
  }
  has_frames_ = has_frames_ || moment == Moment::frame;
  const std::scoped_lock lock(mutex_);
  if (!wish_) {
    wish_ = wish;
  }
  effect_ = next;
  return before != next;
}

Owned<GstCaps> Negotiator::allowed_downstream(const GstCaps* outputs) const {
  return ask_peer(element_->srcpad, in_each_memory(outputs, readiness_().takes_cuda_memory));
}

Owned<GstCaps> Negotiator::best_output(const CapsRules::Input& input) const {
  const std::vector<CapsRules::Output> outputs = rules_.outputs(input);
  const Owned<GstCaps> any_output(gst_caps_new_empty());
  for (const CapsRules::Output& output : outputs) {
    gst_caps_append_structure(any_output.get(), gst_structure_copy(output.required.get()));
  }
  // The base class does not ask if the pad is unlinked, or if it sees only one possible output.
  const Owned<GstCaps> allowed = without_features(allowed_downstream(any_output.get()).get());

  for (const CapsRules::Output& output : outputs) {
    Owned<GstCaps> possible =
        intersect(caps_of(copy_of(output.required.get())).get(), allowed.get());
    if (is_empty(possible)) {
      continue;
    }
    if (output.preferred) {
      possible = narrow_to(std::move(possible), output.preferred.get());
    }
    if (Owned<GstCaps> fixed = rules_.fixate(input, std::move(possible)); !is_empty(fixed)) {
      return fixed;
    }
  }
  GST_WARNING_OBJECT(element_, "downstream takes none of %" GST_PTR_FORMAT,
                     static_cast<void*>(any_output.get()));
  return Owned<GstCaps>(gst_caps_new_empty());
}

void Negotiator::find_audience(const GstCaps* input) {
  // A branch that comes or goes must not end a recording on another.
  const bool must_stay = input_for_audience_ &&
                         gst_caps_is_equal(input, input_for_audience_.get()) != FALSE &&
                         is_being_muxed(element_->srcpad);
  if (!must_stay) {
    audience_ = Audience::of(element_->srcpad);
    input_for_audience_.reset(gst_caps_copy(input));
  }
}

Trim Negotiator::trim_to_even(Owned<GstCaps>& fixed) const {
  const auto trim = [&](const char* side, int pixels) {
    if (pixels % 2 == 0 || pixels == 1) {
      return 0;
    }
    const GstVideoInfo before = VideoStream::from_caps(fixed.get()).info;
    Owned<GstStructure> even = copy_of(gst_caps_get_structure(fixed.get(), 0));
    gst_structure_set(even.get(), side, G_TYPE_INT, pixels - 1, nullptr);
    state_colour(even.get(), before.colorimetry, before.chroma_site);
    Owned<GstCaps> trimmed = caps_of(std::move(even));
    if (is_empty(allowed_downstream(trimmed.get()))) {
      return 0;
    }
    fixed = std::move(trimmed);
    return 1;
  };
  const Picture odd = VideoStream::from_caps(fixed.get()).picture;
  return {.columns = trim("width", odd.width), .rows = trim("height", odd.height)};
}

Owned<GstCaps> Negotiator::kept_output(const GstCaps* input) {
  const Owned<GstCaps> current(gst_pad_get_current_caps(element_->srcpad));
  if (current && input_for_kept_output_ &&
      gst_caps_is_equal(input, input_for_kept_output_.get()) != FALSE) {
    if (Owned<GstCaps> kept = without_features(current.get());
        !is_empty(allowed_downstream(kept.get()))) {
      return kept;
    }
  }
  input_for_kept_output_.reset();
  return nullptr;
}

Owned<GstCaps> Negotiator::new_output(const GstCaps* input, const VideoStream& in) {
  Effect now = effect();
  now.trim = {};
  now.asked = {};
  if (const Margins& crop = now.crop;
      std::min({crop.left, crop.right, crop.top, crop.bottom}) == Margins::kAsAsked) {
    const Owned<GstCaps> allowed = ask_peer(element_->srcpad, other_side(GST_PAD_SINK, input, now));
    now.asked = now.asked_by(allowed.get(), in.picture);
  }
  if (now.can_trim || !now.keeps_format || now.output != FixedOutput{}) {
    find_audience(input);  // Other filters have no choice to make.
  }
  Owned<GstCaps> fixed = best_output({gst_caps_get_structure(input, 0), in, now, audience_});
  if (is_empty(fixed)) {
    return fixed;
  }
  const Trim trim = now.can_trim && audience_.wants_even_size ? trim_to_even(fixed) : Trim{};
  const std::scoped_lock lock(mutex_);
  trim_ = trim;
  asked_ = now.asked;
  return fixed;
}

Owned<GstCaps> Negotiator::choose_output(const GstCaps* input) {
  const VideoStream in = VideoStream::from_caps(input);
  Owned<GstCaps> fixed = kept_output(input);
  if (!fixed) {
    fixed = new_output(input, in);
  }
  if (is_empty(fixed)) {
    return fixed;
  }
  // An upload or a copy is not worth giving up passthrough for.
  Passthrough passthrough = Passthrough::none;
  if (rules_.keeps_pixels(in, VideoStream::from_caps(fixed.get()), effect())) {
    if (in.cuda_memory) {
      passthrough = Passthrough::cuda_memory;
    } else if (upstream_supply(element_->sinkpad) != Supply::our_frames) {
      passthrough = Passthrough::plain;
    }
  }
  const Owned<GstCaps> allowed = allowed_downstream(fixed.get());
  return choose_memory(std::move(fixed), allowed.get(), element_->srcpad, passthrough);
}

}  // namespace cudafilters
