// The library can neither move a detection nor remove one, so a meta is rebuilt entry by entry.
// Its own transform will not do: it does not clip, before 1.28 it only scales, and from 1.28.0 to
// 1.28.2 even a plain copy loses every detection.
#include "gst/metas/analytics.hpp"

#include <gst/analytics/analytics.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <limits>

#include "gst/common/handles.hpp"

namespace cudafilters::analytics {
namespace {

/// An id is an index, so this keeps the place of an entry that is gone.
constexpr GstAnalyticsMtdImpl kDropped{.name = "dropped"};

bool is_detection(GstAnalyticsMtd& entry) {
  return gst_analytics_mtd_get_mtd_type(&entry) == gst_analytics_od_mtd_get_mtd_type();
}

Outline outline_of(GstAnalyticsODMtd& entry) {
  gint x = 0;
  gint y = 0;
  gint width = 0;
  gint height = 0;
  gfloat angle = 0;
#if GST_CHECK_VERSION(1, 26, 0)
  gst_analytics_od_mtd_get_oriented_location(&entry, &x, &y, &width, &height, &angle, nullptr);
#else
  gst_analytics_od_mtd_get_location(&entry, &x, &y, &width, &height, nullptr);
#endif
  // With a negative size, the corner is the far one.
  return {{std::int64_t{x} + std::min(width, 0), std::int64_t{y} + std::min(height, 0),
           std::abs(std::int64_t{width}), std::abs(std::int64_t{height})},
          angle};
}

class Rebuilder {
 public:
  Rebuilder(GstAnalyticsRelationMeta* from, GstBuffer* in, GstBuffer* out, const Motion& motion)
      : from_(from),
        length_(static_cast<guint>(gst_analytics_relation_get_length(from))),
        in_(in),
        out_(out),
        motion_(motion),
        to_(empty_meta_on(out, length_)) {}

  void rebuild() {
    std::vector<bool> is_kept(length_);
    for (guint id = 0; id < length_; ++id) {
      GstAnalyticsMtd entry{};
      is_kept[id] = gst_analytics_relation_meta_get_mtd(from_, id, GST_ANALYTICS_MTD_TYPE_ANY,
                                                        &entry) != FALSE &&
                    (is_detection(entry) ? add_detection(entry) : add_other(entry));
      if (!is_kept[id]) {
        add(to_, kDropped, nullptr, 0);
      }
    }
    for (guint id = 0; id < length_; ++id) {
      gpointer position = nullptr;
      GstAnalyticsMtd other{};
      while (is_kept[id] && gst_analytics_relation_meta_get_direct_related(
                                from_, id, GST_ANALYTICS_REL_TYPE_ANY, GST_ANALYTICS_MTD_TYPE_ANY,
                                &position, &other) != FALSE) {
        if (is_kept[other.id]) {
          gst_analytics_relation_meta_set_relation(
              to_, gst_analytics_relation_meta_get_relation(from_, id, other.id), id, other.id);
        }
      }
    }
  }

 private:
  /// A pool's buffer keeps such a meta, emptied, and readers look only at a buffer's first.
  static GstAnalyticsRelationMeta* empty_meta_on(GstBuffer* buffer, guint entries) {
    GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(buffer);
    if (meta != nullptr && gst_analytics_relation_get_length(meta) == 0) {
      return meta;
    }
    constexpr gsize kUsualEntryBytes = 64;
    GstAnalyticsRelationMetaInitParams room{entries + 1, (entries + 1) * kUsualEntryBytes};
    return gst_buffer_add_analytics_relation_meta_full(buffer, &room);
  }

  static GstAnalyticsMtd add(GstAnalyticsRelationMeta* meta, const GstAnalyticsMtdImpl& kind,
                             const void* bytes, gsize size) {
    GstAnalyticsMtd added{};
    void* room = gst_analytics_relation_meta_add_mtd(meta, &kind, size, &added);
    if (size > 0) {
      std::memcpy(room, bytes, size);
    }
    return added;
  }

  static const void* bytes_of(const GstAnalyticsMtd& entry) {
    return gst_analytics_relation_meta_get_mtd_data(entry.meta, entry.id);
  }

  bool add_detection(GstAnalyticsODMtd& entry) {
    const std::optional<Outline> moved = motion_.move(outline_of(entry));
    if (!moved) {
      return false;
    }
    const auto narrow = [](std::int64_t number) {
      using Limits = std::numeric_limits<gint>;
      return static_cast<gint>(std::clamp<std::int64_t>(number, Limits::min(), Limits::max()));
    };
    const Box& box = moved->box;
    const GQuark label = gst_analytics_od_mtd_get_obj_type(&entry);
    gfloat confidence = 0;
    gst_analytics_od_mtd_get_confidence_lvl(&entry, &confidence);
    GstAnalyticsODMtd added{};
#if GST_CHECK_VERSION(1, 26, 0)
    return gst_analytics_relation_meta_add_oriented_od_mtd(
               to_, label, narrow(box.x), narrow(box.y), narrow(box.width), narrow(box.height),
               moved->angle, confidence, &added) != FALSE;
#else
    return gst_analytics_relation_meta_add_od_mtd(to_, label, narrow(box.x), narrow(box.y),
                                                  narrow(box.width), narrow(box.height), confidence,
                                                  &added) != FALSE;
#endif
  }

  /// An entry with no transform function holds no positions, and owns nothing.
  bool add_other(GstAnalyticsMtd& entry) {
    const GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type(&entry);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the library defines a type as this address.
    const auto& kind = *reinterpret_cast<const GstAnalyticsMtdImpl*>(type);
    const gsize size = gst_analytics_mtd_get_size(&entry);
    if (kind.mtd_meta_transform == nullptr) {
      add(to_, kind, bytes_of(entry), size);
      return true;
    }
    const std::string_view name = kind.name;
    // A mask refuses to turn, but only after it has taken a reference that nobody would drop.
    if ((name == "segmentation" && motion_.turns) || (name != "tensor" && motion_.type == 0)) {
      return false;
    }
    GstMetaTransformCopy whole{FALSE, 0, static_cast<gsize>(-1)};
    const bool is_copied = motion_.type == 0;
    // It may refuse, so it is tried elsewhere, as a kind of entry that frees nothing.
    const Owned<GstBuffer> elsewhere(gst_buffer_new());
    GstAnalyticsMtd trial = add(empty_meta_on(elsewhere.get(), 1), kDropped, bytes_of(entry), size);
    if (kind.mtd_meta_transform(out_, &trial, in_,
                                is_copied ? _gst_meta_transform_copy : motion_.type,
                                is_copied ? &whole : motion_.data) == FALSE) {
      return false;
    }
    add(to_, kind, bytes_of(trial), size);
    return true;
  }

  GstAnalyticsRelationMeta* from_;
  guint length_;
  GstBuffer* in_;
  GstBuffer* out_;
  const Motion& motion_;
  GstAnalyticsRelationMeta* to_;
};

}  // namespace

bool is_readable() {
  return true;
}

void append_detections(GstMeta* meta, std::vector<Detection>& detections) {
  auto* entries = reinterpret_cast<GstAnalyticsRelationMeta*>(meta);
  gpointer position = nullptr;
  GstAnalyticsODMtd entry{};
  while (gst_analytics_relation_meta_iterate(
             entries, &position, gst_analytics_od_mtd_get_mtd_type(), &entry) != FALSE) {
    gfloat confidence = 0;
    gst_analytics_od_mtd_get_confidence_lvl(&entry, &confidence);
    detections.push_back(
        {gst_analytics_od_mtd_get_obj_type(&entry), outline_of(entry), confidence});
  }
}

void carry(GstMeta* meta, GstBuffer* in, GstBuffer* out, const Motion& motion) {
  Rebuilder(reinterpret_cast<GstAnalyticsRelationMeta*>(meta), in, out, motion).rebuild();
}

}  // namespace cudafilters::analytics
