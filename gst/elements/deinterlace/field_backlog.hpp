#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "core/ops/deinterlace.hpp"
#include "gst/base/backlog.hpp"

namespace cudafilters {

enum class FieldOrder { automatic, top, bottom };

/// Which fields a stream's buffers have, when each is shown, and which lie around it.
class FieldBacklog final : public Backlog {
 public:
  explicit FieldBacklog(std::function<FieldOrder()> order) : order_(std::move(order)) {}

  [[nodiscard]] VideoStream stored_as(const VideoStream& in) const override;
  [[nodiscard]] SharedOperation take(const FrameRules::FrameInfo& frame,
                                     Owned<GstBuffer> notes) override;
  [[nodiscard]] GstBuffer* due() const override;
  [[nodiscard]] Operation give(GstBuffer* output) override;
  void close() override { is_closed_ = true; }
  void clear() noexcept override;
  [[nodiscard]] GstClockTime latency(const VideoStream& in) const override;

 private:
  /// A buffer that has come.
  struct Arrival {
    Owned<GstBuffer> notes;
    bool interlaced = true;
    int first_row = 0;
    int first_parity = 0;
    int flagged_parity = 0;  ///< What the buffer says of that.
    int field_count = 2;
    bool may_not_repeat = false;  ///< It is flagged to repeat a field, but has no time for that.
    bool backwards = false;
    bool at_field_rate = true;
    GstClockTime time = GST_CLOCK_TIME_NONE;
    GstClockTime duration = GST_CLOCK_TIME_NONE;
    int outputs = 0;
    int given = 0;

    /// Which of its fields in time is played as the `index`th.
    [[nodiscard]] int in_time(int index) const {
      return backwards ? field_count - 1 - index : index;
    }
    [[nodiscard]] int parity_of(int index) const { return (first_parity + in_time(index)) % 2; }
  };

  [[nodiscard]] Arrival read(const FrameRules::FrameInfo& frame) const;
  void part_shared_times();
  void drop_false_repeats();
  /// Negative if nothing is due.
  [[nodiscard]] int due_age() const;
  [[nodiscard]] GstClockTime duration_at(int age) const;
  [[nodiscard]] FieldRun run_around(int age, int index) const;
  void stamp(GstBuffer* output, int age, int index) const;

  std::function<FieldOrder()> order_;
  FieldStore store_;
  SharedOperation keep_;
  std::deque<Arrival> arrivals_;  // By age.
  bool is_closed_ = false;
};

}  // namespace cudafilters
