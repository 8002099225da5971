#include "gst/media/write/kept_tags.hpp"

#include <libexif/exif-data.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string_view>

namespace cudafilters::media {
namespace {

constexpr std::array kFileTags{"title",      "artist",       "date",     "creation_time",
                               "album",      "album_artist", "composer", "comment",
                               "copyright",  "description",  "synopsis", "genre",
                               "track",      "disc",         "show",     "season_number",
                               "episode_id", "episode_sort", "network",  "language"};

/// Apple's names for some of those.
constexpr std::array<std::array<const char*, 2>, 5> kQuickTimeTags{
    {{"com.apple.quicktime.title", "title"},
     {"com.apple.quicktime.artist", "artist"},
     {"com.apple.quicktime.author", "artist"},
     {"com.apple.quicktime.description", "description"},
     {"com.apple.quicktime.creationdate", "date"}}};

/// Of a language's two codes, libavformat can write only one to a QuickTime file.
constexpr std::array<std::array<const char*, 2>, 5> kQuickTimeLanguages{
    {{"deu", "ger"}, {"fre", "fra"}, {"nld", "dut"}, {"swe", "sve"}, {"zho", "chi"}}};

constexpr std::array<std::string_view, 7> kPngKeywords{
    "Title", "Author", "Description", "Copyright", "Creation Time", "Source", "Comment"};

constexpr std::array kMainImageTags{
    EXIF_TAG_IMAGE_DESCRIPTION, EXIF_TAG_MAKE,         EXIF_TAG_MODEL,
    EXIF_TAG_DATE_TIME,         EXIF_TAG_ARTIST,       EXIF_TAG_COPYRIGHT,
    EXIF_TAG_SOFTWARE,          EXIF_TAG_X_RESOLUTION, EXIF_TAG_Y_RESOLUTION,
    EXIF_TAG_RESOLUTION_UNIT,   EXIF_TAG_XP_TITLE,     EXIF_TAG_XP_AUTHOR,
    EXIF_TAG_XP_COMMENT,        EXIF_TAG_XP_SUBJECT,   EXIF_TAG_XP_KEYWORDS};

/// Of the exposure's tags. Those that libexif does not know are left out too.
constexpr std::array kOutdatedCameraTags{EXIF_TAG_MAKER_NOTE, EXIF_TAG_PIXEL_X_DIMENSION,
                                         EXIF_TAG_PIXEL_Y_DIMENSION, EXIF_TAG_SUBJECT_AREA,
                                         EXIF_TAG_SUBJECT_LOCATION};

void copy_tag(const AVDictionary* from, const char* name, AVDictionary*& to, const char* new_name) {
  if (const char* value = entry(from, name)) {
    av_dict_set(&to, new_name, value, AV_DICT_DONT_OVERWRITE);
  }
}

void remove_entries(ExifContent& content, const auto& is_unwanted) {
  for (unsigned index = content.count; index-- > 0;) {
    if (ExifEntry* each = content.entries[index]; is_unwanted(each->tag)) {
      exif_content_remove_entry(&content, each);
    }
  }
}

std::vector<std::uint8_t> camera_data_of(Bytes exif) {
  std::vector<std::uint8_t> marked(kExifMark.begin(), kExifMark.end());
  marked.insert(marked.end(), exif.begin(), exif.end());
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(allocated(exif_data_new()),
                                                                   exif_data_unref);
  // With this option it would make up the entries that are missing.
  exif_data_unset_option(data.get(), EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
  exif_data_load_data(data.get(), marked.data(), marked.size());

  remove_entries(*data->ifd[EXIF_IFD_0],
                 [](ExifTag tag) { return std::ranges::count(kMainImageTags, tag) == 0; });
  remove_entries(*data->ifd[EXIF_IFD_EXIF],
                 [](ExifTag tag) { return std::ranges::count(kOutdatedCameraTags, tag) > 0; });
  for (const ExifIfd whole : {EXIF_IFD_1, EXIF_IFD_GPS}) {
    remove_entries(*data->ifd[whole], [](ExifTag /*tag*/) { return true; });
  }
  data->size = 0;  // The thumbnail's.
  if (data->ifd[EXIF_IFD_0]->count + data->ifd[EXIF_IFD_EXIF]->count == 0) {
    return {};
  }
  unsigned char* saved = nullptr;
  unsigned size = 0;
  exif_data_save_data(data.get(), &saved, &size);
  const std::unique_ptr<unsigned char, decltype(&std::free)> owner(allocated(saved), std::free);
  return {saved + kExifMark.size(), saved + size};
}

}  // namespace

void keep_file_tags(const AVFormatContext& from, AVFormatContext& to) {
  for (const char* name : kFileTags) {
    copy_tag(from.metadata, name, to.metadata, name);
  }
  for (const auto& [name, usual_name] : kQuickTimeTags) {
    copy_tag(from.metadata, name, to.metadata, usual_name);
  }
}

void keep_language(const AVStream& from, AVStream& to, FileFormat container) {
  const char* language = entry(from.metadata, "language");
  for (const auto& [usual, known] : kQuickTimeLanguages) {
    if (container == FileFormat::mov && g_strcmp0(language, usual) == 0) {
      language = known;
    }
  }
  av_dict_set(&to.metadata, "language", language, 0);
}

void keep_title(const AVStream& from, AVStream& to) {
  copy_tag(from.metadata, "title", to.metadata, "title");
}

void keep_chapters(const AVFormatContext& from, AVFormatContext& to, Span span) {
  for (const AVChapter* chapter : std::span(from.chapters, from.nb_chapters)) {
    const auto in_span = [&](std::int64_t stamp) {
      const Time time = to_time(stamp, chapter->time_base).value_or(span.start + span.length);
      return std::clamp<Time>(time - span.start, 0s, span.length);
    };
    if (in_span(chapter->start) >= in_span(chapter->end)) {
      continue;
    }
    auto* kept = static_cast<AVChapter*>(allocated(av_mallocz(sizeof(AVChapter))));
    auto count = static_cast<int>(to.nb_chapters);
    if (av_dynarray_add_nofree(static_cast<void*>(&to.chapters), &count, kept) < 0) {
      av_free(kept);
      throw OutOfHostMemory();
    }
    kept->id = to.nb_chapters = count;
    kept->time_base = {1, 1000};
    kept->start = to_stamp(in_span(chapter->start), kept->time_base);
    kept->end = to_stamp(in_span(chapter->end), kept->time_base);
    copy_tag(chapter->metadata, "title", kept->metadata, "title");
  }
}

void keep_picture_tags(const PictureDetails& from, PictureDetails& to) {
  if (!from.exif.empty()) {
    to.exif = camera_data_of(from.exif);
  }
  std::ranges::copy_if(from.text, std::back_inserter(to.text), [](const auto& text) {
    return std::ranges::count(kPngKeywords, text.first) > 0;
  });
}

}  // namespace cudafilters::media
