#include "transfer/constants.hpp"

#include <algorithm>
#include <utility>

namespace cudafilters {
namespace {

// So much is kept for constants that change with every frame, such as a clock's picture, since
// freeing memory stalls the GPU.
constexpr std::size_t kMostSpares = 64;
constexpr std::size_t kMostSpareBytes = std::size_t{64} << 20;

}  // namespace

std::vector<std::uint8_t*> Constants::place(std::span<const SharedBytes> constants,
                                            Uploader& uploader, StreamHandle stream) {
  for (auto copy = copies_.begin(); copy != copies_.end();) {
    if (copy->first.expired()) {
      spare_.push_back(std::move(copy->second));
      copy = copies_.erase(copy);
    } else {
      ++copy;
    }
  }

  std::vector<std::uint8_t*> places;
  places.reserve(constants.size());
  for (const SharedBytes& bytes : constants) {
    auto copy = copies_.find(bytes);
    if (copy == copies_.end()) {
      // Among the spares until it is whole, since a failure must leave it to the queued work.
      uploader.send(*bytes, spare_.emplace_back(take_room(bytes->size())).planes()[0].data, stream);
      copy = copies_.emplace(bytes, std::move(spare_.back())).first;
      spare_.pop_back();
    }
    places.push_back(copy->second.planes()[0].data);
  }

  std::size_t kept = 0;
  std::size_t kept_bytes = 0;
  const auto too_old = std::find_if(spare_.rbegin(), spare_.rend(), [&](const Surface& surface) {
    kept_bytes += surface.geometry().bytes();
    return ++kept > kMostSpares || kept_bytes > kMostSpareBytes;
  });
  spare_.erase(spare_.begin(), too_old.base());
  return places;
}

Surface Constants::take_room(std::size_t bytes) {
  const auto fitting = std::ranges::find_if(spare_, [&](const Surface& surface) {
    return holds(surface.geometry(), bytes) && surface.geometry().bytes() <= 2 * bytes;
  });
  Surface room;
  if (fitting != spare_.end()) {
    room = std::move(*fitting);
    spare_.erase(fitting);
  }
  grow(device_, room, bytes);
  return room;
}

}  // namespace cudafilters
