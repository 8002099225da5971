#include "transfer/uploader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace cudafilters {
namespace {

/// Bytes cross in pieces, so that little stays pinned however many there are.
constexpr std::size_t kPieceBytes = std::size_t{2} << 20;
/// The pages have room for about so many frames' small pieces.
constexpr std::size_t kPiecesBetweenWaits = 8;

}  // namespace

bool holds(const Geometry& row, std::size_t bytes) {
  return std::cmp_less_equal(bytes, row.planes[0].row_bytes);
}

Geometry roomy_row(std::size_t bytes) {
  return one_row(bytes + std::min(bytes / 8, kPieceBytes));
}

void Uploader::send(std::span<const std::uint8_t> bytes, std::uint8_t* to, StreamHandle stream) {
  Device& device = residence_.device();
  for (std::size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    const std::size_t piece = std::min(bytes.size() - done, kPieceBytes);
    if (!holds(pages_.geometry(), used_ + piece)) {
      close(stream);
      if (pages_read_) {
        pages_read_->wait();
      }
      grow(device, pages_, std::min(piece * kPiecesBetweenWaits, kPieceBytes));
      used_ = 0;
    }
    const Plane pages = pages_.planes()[0].from(static_cast<int>(used_), 0);
    std::memcpy(pages.data, bytes.data() + done, piece);
    used_ += piece;
    is_open_ = true;
    device.upload(pages, {to + done, pages.pitch}, one_row(piece).planes[0], stream);
  }
}

void Uploader::close(StreamHandle stream) {
  if (std::exchange(is_open_, false)) {
    pages_read_ = residence_.fence(stream);
  }
}

}  // namespace cudafilters
