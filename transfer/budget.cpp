#include "transfer/budget.hpp"

#include <algorithm>
#include <utility>

namespace cudafilters {

class Budget::Part {
 public:
  /// The budget's lock is held.
  Part(std::shared_ptr<Budget> budget, std::size_t bytes, std::size_t frames)
      : budget_(std::move(budget)), bytes_(bytes), frames_(frames) {
    budget_->bytes_ += bytes_;
    budget_->frames_ += frames_;
  }
  Part(const Part&) = delete;
  Part& operator=(const Part&) = delete;
  ~Part() {
    const std::scoped_lock lock(budget_->mutex_);
    budget_->bytes_ -= bytes_;
    budget_->frames_ -= frames_;
  }

 private:
  std::shared_ptr<Budget> budget_;
  std::size_t bytes_;
  std::size_t frames_;
};

std::size_t Budget::frames_of(std::size_t bytes) {
  const std::size_t cost = std::max(bytes, kLeastCost);
  return std::min(std::max(kFrames, kBytes / cost), kCeilingBytes / cost);
}

Budget::Share Budget::take(std::size_t bytes, std::size_t frames, std::size_t quarters) {
  const auto within = [quarters](std::size_t amount, std::size_t limit) {
    return amount <= limit / 4 * quarters;
  };
  const std::size_t cost = std::max(bytes, kLeastCost);
  const std::scoped_lock lock(mutex_);
  const bool affordable = within(bytes_ + cost, kBytes) || (within(frames_ + frames, kFrames) &&
                                                            within(bytes_ + cost, kCeilingBytes));
  return affordable ? std::make_shared<const Part>(shared_from_this(), cost, frames) : nullptr;
}

}  // namespace cudafilters
