#include "gst/device/in_place_pins.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "gst/common/debug.hpp"

namespace cudafilters {
namespace {

constexpr int kMostVisitsNeeded = 16;
/// Pinning and unpinning cost about as much as staging this many times.
constexpr int kUsesToPay = 4;

}  // namespace

void InPlacePins::serve(std::shared_ptr<Residence> residence) noexcept {
  due_.clear();
  for (const Claim& claim : std::exchange(claims_, {})) {
    if (const std::shared_ptr<MemoryPin> pin = claim.pin.lock()) {
      pin->leave();
    }
  }
  residence_ = std::move(residence);
  if (residence_ && !pipeline_.watch_that_of(element_)) {
    joined_.clear();  // Nothing tells us when that pipeline stops.
  }
  expect_new_memory();
}

std::uint8_t* InPlacePins::find(const GstMapInfo& map, gsize frame_bytes) {
  GstMemory* memory = map.memory->parent != nullptr ? map.memory->parent : map.memory;
  if (memory->parent != nullptr) {
    return nullptr;
  }
  const gsize offset = map.memory->offset;
  std::uint8_t* mapped = map.data - offset;
  const std::shared_ptr<MemoryPin> pin = MemoryPin::of(memory);
  if (claim_on(pin) == nullptr) {
    consider(memory, mapped,
             {.pin = pin,
              .bytes = memory->maxsize,
              .is_input = (map.flags & GST_MAP_WRITE) == 0,
              .visits = pin->note_visit(residence_, residence_->device().context(), offset)},
             frame_bytes);
  }
  Claim* claim = claim_on(pin);
  if (claim == nullptr) {
    return nullptr;
  }
  claim->uses = std::min(claim->uses + 1, kUsesToPay);
  std::uint8_t* pinned = pin->address_of(mapped);
  return pinned != nullptr ? pinned + offset : nullptr;
}

void InPlacePins::consider(GstMemory* memory, std::uint8_t* mapped, Claim claim,
                           gsize frame_bytes) {
  const bool at_once = claim.visits > 0 && joins_a_known_pool(claim);
  if (!at_once && claim.visits < visits_needed_) {
    return;
  }
  claim.visits = std::min(claim.visits, visits_needed_);  // The rest were for want of budget.
  const gsize frames = std::max<gsize>(claim.bytes / frame_bytes, 1);
  claim.share = residence_->budget().take_for_neighbour(claim.bytes, frames);
  if (!claim.share) {
    return;
  }
  Due due{Owned<GstMemory>(gst_memory_ref(memory)), mapped, std::move(claim)};
  if (at_once) {
    pin(std::move(due));
  } else {
    due_.push_back(std::move(due));
  }
}

// A decoder's pool grows late, and a key frame's buffer stays away for seconds.
bool InPlacePins::joins_a_known_pool(const Claim& newcomer) const {
  return visits_needed_ == kFirstVisitsNeeded &&
         std::ranges::any_of(claims_, [&](const Claim& claim) {
           return claim.uses > 1 && claim.bytes == newcomer.bytes &&
                  claim.is_input == newcomer.is_input;
         });
}

gsize InPlacePins::input_frames(gsize frame_bytes) const {
  // A memory may be one plane, or much larger than its frame.
  const auto counted = [&](const Claim& claim) {
    return claim.is_input ? std::min(claim.bytes, frame_bytes) : 0;
  };
  return std::transform_reduce(claims_.begin(), claims_.end(), gsize{0}, std::plus(), counted) /
         frame_bytes;
}

void InPlacePins::pin_due() {
  for (Due& due : std::exchange(due_, {})) {
    pin(std::move(due));
  }
}

void InPlacePins::pin(Due due) {
  const std::shared_ptr<MemoryPin> pin = MemoryPin::of(due.memory.get());
  if (claim_on(pin) != nullptr) {
    return;  // Two planes were parts of it.
  }
  // First, so that nothing can fail between joining and noting that.
  claims_.reserve(claims_.size() + 1);
  std::erase_if(joined_, [&](const auto& each) { return each.expired() || each.lock() == pin; });
  joined_.push_back(pin);
  Device& device = residence_->device();
  try {
    const bool joined = pin->join(device, due.memory.get(), due.mapped);
    GST_DEBUG_OBJECT(element_, "%s %s memory %p of %" G_GSIZE_FORMAT " bytes where it lies",
                     joined ? "pinned" : "the driver will not pin", due.memory->allocator->mem_type,
                     static_cast<void*>(due.memory.get()), due.memory->maxsize);
    if (joined) {
      claims_.push_back(std::move(due.claim));
    }
  } catch (const Error& error) {
    device.fail(error);
  }
}

void InPlacePins::unpin_leftovers() noexcept {
  if (!pipeline_.has_stopped()) {
    return;
  }
  for (const std::weak_ptr<MemoryPin>& each : std::exchange(joined_, {})) {
    if (const std::shared_ptr<MemoryPin> pin = each.lock()) {
      pin->unpin_if_unused();
    }
  }
}

InPlacePins::Claim* InPlacePins::claim_on(const std::shared_ptr<MemoryPin>& pin) {
  const auto found =
      std::ranges::find(claims_, pin, [](const Claim& claim) { return claim.pin.lock(); });
  return found != claims_.end() ? &*found : nullptr;
}

void InPlacePins::forget_freed_memory() {
  std::erase_if(claims_, [this](const Claim& claim) {
    const bool freed = claim.pin.expired();
    // As behind a videorate that repeats each new frame a few times.
    if (freed && claim.uses < kUsesToPay) {
      visits_needed_ = std::clamp(claim.visits + claim.uses + 1, visits_needed_, kMostVisitsNeeded);
    }
    return freed;
  });
}

}  // namespace cudafilters
