#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "transfer/fence.hpp"
#include "transfer/host_pages.hpp"
#include "transfer/residence.hpp"

namespace cudafilters {

/// The memory of one sink's tensors, on a device or the host. It grows for as long as tensors are
/// kept, and reuses what comes back. Any thread may use it.
class TensorStore {
 public:
  /// One tensor's memory.
  struct Block {
    std::span<std::uint8_t> bytes;
    std::optional<HostPages> on_host;
    DeviceMemory on_device;
    /// The last work that is known to use it. The consumer's is not known until `fence_returns`.
    FencePtr used;

    Block() = default;
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();
  };
  /// Blocks travel as nodes of a list, so that giving one back cannot fail.
  using Blocks = std::list<Block>;

  /// While fewer blocks than this wait for the consumer's work, a new one is made. From then on the
  /// sink waits too, so a slow consumer holds the pipeline back and does not fill the GPU.
  static constexpr std::size_t kMostWaiting = 8;

  /// For host memory.
  TensorStore() = default;
  TensorStore(std::shared_ptr<Device> device, std::shared_ptr<Traffic> traffic);

  /// Null for host memory.
  [[nodiscard]] Device* device() const { return device_.get(); }
  /// Where all writes to the blocks are queued.
  [[nodiscard]] StreamHandle stream() const { return stream_.get(); }
  /// Marks the writes so far.
  [[nodiscard]] FencePtr fence() const;
  /// Marks all work in the context, whoever queued it.
  [[nodiscard]] FencePtr fence_context() const;
  void count_download(std::size_t bytes) const;

  /// One block, which work that is queued on the stream from now on may write.
  Blocks take(std::size_t bytes);
  /// Until `close` this makes no call to the device. With `was_lent`, the consumer may still have
  /// work queued on the block, and it is not reused before `fence_returns`.
  void give_back(Blocks block, bool was_lent) noexcept;
  /// Lets the blocks that the consumer gave back be reused, after all that is queued by now.
  void fence_returns();

  /// Frees the idle blocks, and from now on each that comes back.
  void close() noexcept;

 private:
  Blocks reuse(std::size_t bytes, std::size_t most_waiting);
  [[nodiscard]] Blocks create(std::size_t bytes) const;

  std::shared_ptr<Device> device_;
  std::shared_ptr<Traffic> traffic_;
  std::shared_ptr<EventPool> events_;
  Stream stream_;
  std::shared_ptr<Pacer> write_pacer_ = std::make_shared<Pacer>();
  std::shared_ptr<Pacer> context_pacer_ = std::make_shared<Pacer>();
  std::atomic<std::size_t> taken_ = 0;

  std::mutex mutex_;  // Guards all below.
  Blocks free_;       // Stream order alone protects these.
  Blocks returned_;
  Blocks fenced_;  // Oldest first.
  bool closed_ = false;
};

}  // namespace cudafilters
