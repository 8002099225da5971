/**
 * SECTION:element-cudabalance
 * @title: cudabalance
 *
 * Sets levels, gamma, contrast, brightness, hue and saturation. It can find the levels by itself,
 * and takes the place of `videobalance` and `gamma`.
 *
 * ## Example launch line
 * |[
 * gst-launch-1.0 videotestsrc ! cudabalance gamma=1.4 saturation=1.2 ! cudavideoconvert !
 * autovideosink
 * ]|
 *
 * Since: 0.1
 */
#include "core/ops/balance.hpp"

#include <gst/video/colorbalance.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/ops/auto_levels.hpp"
#include "gst/base/following_filter.hpp"
#include "gst/elements/elements.hpp"

namespace cudafilters {
namespace {

struct BalanceOptions : BalanceSettings, FollowingSettings {
  double clip = 0.01;

  [[nodiscard]] Follower::Values fixed() const { return {black_point, white_point}; }
  [[nodiscard]] double current_black_point() const { return found.value_or(fixed())[0]; }
  [[nodiscard]] double current_white_point() const { return found.value_or(fixed())[1]; }
};
using BalanceRow = Property<BalanceOptions>;

constexpr std::array kBalanceProperties{
    BalanceRow::of<&BalanceOptions::black_point>(
        {"black-point", "Black point", "The luma that becomes black", 0, 1}),
    BalanceRow::of<&BalanceOptions::white_point>(
        {"white-point", "White point", "The luma that becomes white", 0, 1}),
    BalanceRow::of<&BalanceOptions::gamma>(
        {"gamma", "Gamma", "Above 1, midtones get brighter", 0.01, 10}),
    BalanceRow::of<&BalanceOptions::contrast>({"contrast", "Contrast", "Multiplies luma", 0, 2}),
    BalanceRow::of<&BalanceOptions::brightness>(
        {"brightness", "Brightness", "Is added to luma", -1, 1}),
    BalanceRow::of<&BalanceOptions::hue>({"hue", "Hue", "Turns colors, in half turns", -1, 1}),
    BalanceRow::of<&BalanceOptions::saturation>(
        {"saturation", "Saturation", "Multiplies chroma", 0, 2}),
    BalanceRow::of<&BalanceOptions::follows>(
        {"auto-levels", "Automatic levels", "Find the black and the white point in the picture"}),
    BalanceRow::of<&BalanceOptions::clip>(
        {"auto-clip", "Automatic clip",
         "The share of pixels that auto-levels makes black, and the share that it makes white", 0,
         0.5}),
    BalanceRow::of<&BalanceOptions::follow_seconds>(kAutoTime),
    BalanceRow::of<&BalanceOptions::current_black_point>({.name = "current-black-point",
                                                          .nick = "Current black point",
                                                          .blurb = "The black point in use",
                                                          .flags = kReadOnly}),
    BalanceRow::of<&BalanceOptions::current_white_point>({.name = "current-white-point",
                                                          .nick = "Current white point",
                                                          .blurb = "The white point in use",
                                                          .flags = kReadOnly}),
};

/// videobalance's. Each is in thousandths from the middle of its property's range.
struct Channel {
  const char* label;
  const char* property;
  double middle;
};
constexpr std::array<Channel, 4> kChannels{{{"HUE", "hue", 0},
                                            {"SATURATION", "saturation", 1},
                                            {"BRIGHTNESS", "brightness", 0},
                                            {"CONTRAST", "contrast", 1}}};
constexpr int kChannelSteps = 1000;

void announce_channel(GObject* object, GParamSpec* changed);

class Balance final : public FollowingFilter<BalanceOptions, kBalanceProperties> {
 public:
  static void init_class(GObjectClass* object_class) { object_class->notify = announce_channel; }

  Balance() {
    for (const Channel& own : kChannels) {
      auto* channel = static_cast<GstColorBalanceChannel*>(
          g_object_new(GST_TYPE_COLOR_BALANCE_CHANNEL, nullptr));
      channel->label = g_strdup(own.label);
      channel->min_value = -kChannelSteps;
      channel->max_value = kChannelSteps;
      channels_ = g_list_append(channels_, channel);
    }
  }
  Balance(const Balance&) = delete;
  Balance& operator=(const Balance&) = delete;
  ~Balance() override { g_list_free_full(channels_, g_object_unref); }

  [[nodiscard]] const GList* channels() const { return channels_; }

 private:
  void adopt(BalanceOptions& next) override {
    const auto check_window = [&] {
      if (next.white_point <= next.black_point) {
        throw Error(Error::Kind::bad_setting, "white-point must be above black-point");
      }
    };
    if (!attempt(check_window)) {
      next.black_point = settings().black_point;
      next.white_point = settings().white_point;
    }
  }

  [[nodiscard]] bool is_neutral() const override {
    return !settings().follows && settings() == BalanceSettings{};
  }

  [[nodiscard]] Measurement measurement(const FrameInfo& frame) const override {
    return measure_levels(frame.in.picture, settings().clip);
  }

  [[nodiscard]] Operation plan_with(const Follower::Values& window,
                                    const FrameInfo& frame) const override {
    BalanceOptions own = settings();
    own.black_point = window[0];
    own.white_point = window[1];
    own.saturation *= own.follows ? share_of_colour(frame.in.picture, window) : 1;
    return balance_operation(frame.in.picture, own);
  }

  GList* channels_ = nullptr;
};

const GList* list_channels(GstColorBalance* element) {
  return dynamic_cast<const Balance&>(filter_of(element)).channels();
}

const Channel* find(const GstColorBalanceChannel* channel) {
  const auto* found = std::ranges::find_if(kChannels, [&](const Channel& own) {
    return channel->label != nullptr && g_ascii_strcasecmp(own.label, channel->label) == 0;
  });
  return found != kChannels.end() ? found : nullptr;
}

gint get_value(GstColorBalance* element, GstColorBalanceChannel* channel) {
  const Channel* own = find(channel);
  if (own == nullptr) {
    return 0;
  }
  double value = 0;
  g_object_get(element, own->property, &value, nullptr);
  return static_cast<gint>(std::lround((value - own->middle) * kChannelSteps));
}

void set_value(GstColorBalance* element, GstColorBalanceChannel* channel, gint value) {
  if (const Channel* own = find(channel)) {
    const double steps = std::clamp(value, -kChannelSteps, kChannelSteps);
    g_object_set(element, own->property, own->middle + (steps / kChannelSteps), nullptr);
  }
}

void announce_channel(GObject* object, GParamSpec* changed) {
  GstColorBalance* element = GST_COLOR_BALANCE(object);
  for (const GList* item = list_channels(element); item != nullptr; item = item->next) {
    auto* channel = static_cast<GstColorBalanceChannel*>(item->data);
    if (g_ascii_strcasecmp(channel->label, changed->name) == 0) {
      gst_color_balance_value_changed(element, channel, get_value(element, channel));
    }
  }
}

void init_color_balance(gpointer methods, gpointer /*data*/) {
  auto* balance = static_cast<GstColorBalanceInterface*>(methods);
  balance->list_channels = list_channels;
  balance->get_value = get_value;
  balance->set_value = set_value;
  balance->get_balance_type = [](GstColorBalance*) { return GST_COLOR_BALANCE_HARDWARE; };
}

constexpr FilterClass kBalance{
    .type_name = "GstCudaBalance",
    .long_name = "CUDA color balance",
    .classification = "Filter/Effect/Video/Hardware",
    .description = "Sets levels, gamma, contrast, brightness, hue and saturation",
};

}  // namespace

GType register_balance() {
  const GType type = register_filter<Balance>(kBalance);
  constexpr GInterfaceInfo kMethods{.interface_init = init_color_balance};
  g_type_add_interface_static(type, GST_TYPE_COLOR_BALANCE, &kMethods);
  return type;
}

}  // namespace cudafilters
