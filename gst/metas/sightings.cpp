#include "gst/metas/sightings.hpp"

#include <array>
#include <map>
#include <memory>
#include <utility>

#include "gst/metas/analytics.hpp"

namespace cudafilters {
namespace {

/// In the whole frame's coordinates.
struct Note {
  /// By a detection's label and bounds, so that one which has been removed or changed has none.
  std::map<std::pair<GQuark, Box>, Rect> spreads;
  std::vector<Sighting> without_boxes;
  bool has_unread = false;
};
using SharedNote = std::shared_ptr<const Note>;

struct NoteMeta {
  GstMeta meta;
  SharedNote note;
};

SharedNote& note_in(GstMeta* meta) {
  return reinterpret_cast<NoteMeta*>(meta)->note;
}

/// With no tags, so that other people's elements pass it on.
const GstMetaInfo* note_info() {
  static const GstMetaInfo* const info = [] {
    std::array<const gchar*, 1> tags{};
    const auto init = [](GstMeta* meta, gpointer note, GstBuffer* /*buffer*/) -> gboolean {
      std::construct_at(&note_in(meta), *static_cast<const SharedNote*>(note));
      return TRUE;
    };
    const auto release = [](GstMeta* meta, GstBuffer* /*buffer*/) {
      std::destroy_at(&note_in(meta));
    };
    const auto copy = [](GstBuffer* to, GstMeta* meta, GstBuffer* /*from*/, GQuark /*type*/,
                         gpointer /*data*/) -> gboolean {
      return gst_buffer_add_meta(to, meta->info, &note_in(meta)) != nullptr ? TRUE : FALSE;
    };
    return gst_meta_register(gst_meta_api_type_register("GstCudaFiltersSpreadMetaAPI", tags.data()),
                             "GstCudaFiltersSpreadMeta", sizeof(NoteMeta), init, release, copy);
  }();
  return info;
}

}  // namespace

Sightings Sightings::of(GstBuffer* buffer, const VideoStream& stream) {
  static const Note none;
  GstMeta* meta = gst_buffer_get_meta(buffer, note_info()->api);
  const Note& note = meta != nullptr ? *note_in(meta) : none;
  const Picture& picture = stream.picture;
  const Rect window = window_of(buffer, picture);

  // A window that starts within a block has chroma that is out of step with its pixels.
  const Rect block =
      with_shared_chroma({0, 0, 1, 1}, *picture.format, stream.is_interlaced(buffer));
  const int slip_x = window.x % block.width != 0 ? block.width : 0;
  const int slip_y = window.y % block.height != 0 ? block.height : 0;
  const auto in_picture = [&](const Box& box) {
    return box.width > 0 && box.height > 0 ? box.grown(slip_x, slip_y).within(window) : Rect{};
  };

  Sightings sightings{.has_unread = note.has_unread || analytics::is_unread_in(buffer)};
  for (auto [label, outline, confidence] : detections_of(buffer)) {
    Rect shown = in_picture(outline.bounds());
    if (const auto noted = note.spreads.find({label, outline.bounds()});
        noted != note.spreads.end()) {
      shown = joined(shown, in_picture(Box::of(noted->second)));
    }
    outline.box.x -= window.x;
    outline.box.y -= window.y;
    sightings.all.push_back({label, outline, shown});
  }
  for (const Sighting& rest : note.without_boxes) {
    sightings.all.push_back({rest.label, std::nullopt, in_picture(Box::of(rest.shown))});
  }
  return sightings;
}

void Sightings::note_on(GstBuffer* buffer, const Picture& picture) const {
  Note note{.has_unread = has_unread};
  for (const Sighting& sighting : all) {
    if (is_empty(sighting.shown)) {
      continue;
    }
    if (!sighting.outline) {
      note.without_boxes.push_back(sighting);
    } else if (const Box bounds = sighting.outline->bounds();
               bounds.within(picture.bounds()) != sighting.shown) {
      Rect& spread = note.spreads[{sighting.label, bounds}];
      spread = joined(spread, sighting.shown);
    }
  }
  if (GstMeta* earlier = gst_buffer_get_meta(buffer, note_info()->api)) {
    gst_buffer_remove_meta(buffer, earlier);
  }
  if (note.has_unread || !note.spreads.empty() || !note.without_boxes.empty()) {
    SharedNote shared = std::make_shared<const Note>(std::move(note));
    gst_buffer_add_meta(buffer, note_info(), &shared);
  }
}

bool Sightings::are_noted_in(const GstMeta& meta) {
  return meta.info == note_info();
}

Rect with_shared_chroma(const Rect& pixels, const Format& format, bool interlaced) {
  const int rows = 1 << format.chroma.y;
  return in_whole_blocks(pixels, 1 << format.chroma.x, interlaced && rows > 1 ? 2 * rows : rows);
}

}  // namespace cudafilters
