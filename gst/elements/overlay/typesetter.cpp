#include <pango/pangocairo.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "gst/elements/overlay/artwork.hpp"

namespace cudafilters {
namespace {

template <auto Release, class Type>
auto owned(Type* object) {
  return std::unique_ptr<Type, decltype(Release)>(object, Release);
}

Sprite set_line(PangoLayout* layout, const std::string& text, int size) {
  const auto font = owned<pango_font_description_free>(pango_font_description_from_string("Sans"));
  pango_font_description_set_absolute_size(font.get(), size * PANGO_SCALE);
  pango_layout_set_font_description(layout, font.get());
  pango_layout_set_text(layout, text.c_str(), -1);
  int width = 0;
  int height = 0;
  pango_layout_get_pixel_size(layout, &width, &height);
  const int margin = divide_up(size, 5);
  width = std::min(width + (2 * margin), kMaxSide);
  height = std::max(height, 1);

  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * height);
  const auto surface = owned<cairo_surface_destroy>(
      cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels.data()),
                                          CAIRO_FORMAT_ARGB32, width, height, 4 * width));
  const auto pen = owned<cairo_destroy>(cairo_create(surface.get()));
  cairo_move_to(pen.get(), margin, 0);
  pango_cairo_show_layout(pen.get(), layout);
  cairo_surface_finish(surface.get());
  return {share_items(std::move(pixels)), width, height, true};
}

}  // namespace

Typesetter open_typesetter() {
  // Not the default map, which belongs to one thread.
  const auto fonts = owned<g_object_unref>(pango_cairo_font_map_new());
  const auto context = owned<g_object_unref>(pango_font_map_create_context(fonts.get()));
  // A desktop's settings may ask for the coloured fringes that suit its screen.
  const auto options = owned<cairo_font_options_destroy>(cairo_font_options_create());
  cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(context.get(), options.get());

  const std::shared_ptr<PangoLayout> layout(pango_layout_new(context.get()), g_object_unref);
  pango_layout_set_single_paragraph_mode(layout.get(), TRUE);
  return [layout](const std::string& text, int size) { return set_line(layout.get(), text, size); };
}

}  // namespace cudafilters
