// Sprites from PNG files and from text. A build without libpng and Pango has stand-ins, which
// throw.
#pragma once

#include <functional>
#include <string>

#include "core/ops/overlay.hpp"

namespace cudafilters {

/// Throws an Error that names the file and the cause.
Sprite read_png(const std::string& path);

/// Sets a line of plain text in black, so many pixels to the em. Its margins are clear, and it is
/// as tall as any other line of that size, unless it needs another font.
using Typesetter = std::function<Sprite(const std::string& text, int size)>;
/// Slow, since it looks for fonts.
Typesetter open_typesetter();

}  // namespace cudafilters
