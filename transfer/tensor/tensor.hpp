#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>

#include "transfer/endpoint.hpp"
#include "transfer/tensor/shape.hpp"
#include "transfer/tensor/store.hpp"

namespace cudafilters {

/// One picture's samples, in memory that nothing else uses while this lives. It keeps its store
/// alive, and needs no element. Once it is written, any thread may use it.
class Tensor {
 public:
  Tensor(std::shared_ptr<TensorStore> store, const TensorShape& shape);
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;
  ~Tensor();

  [[nodiscard]] const TensorShape& shape() const { return shape_; }
  [[nodiscard]] std::span<std::uint8_t> bytes() const { return block_.front().bytes; }
  [[nodiscard]] const std::shared_ptr<TensorStore>& store() const { return store_; }
  /// Null in host memory.
  [[nodiscard]] Device* device() const { return store_->device(); }

  /// Where an operation writes the picture, whose planes have this geometry.
  [[nodiscard]] Endpoint endpoint(const Geometry& geometry) const;
  /// Says that the write is queued.
  void end_write();

  /// For a consumer that queues work of its own. Waits until the samples are there, so that every
  /// stream may read them, and throws if the write failed.
  void lend();

  /// A finished copy in that store, with all that a consumer has changed so far.
  [[nodiscard]] std::shared_ptr<Tensor> copy_to(std::shared_ptr<TensorStore> store) const;
  /// The same in host memory that is not recycled.
  [[nodiscard]] std::shared_ptr<Tensor> copy_to_host() const;

 private:
  void wait_for_write() const;

  std::shared_ptr<TensorStore> store_;
  TensorShape shape_;
  TensorStore::Blocks block_;
  FencePtr written_;  // Null if the write was over when the tensor was handed on.
  std::atomic<bool> is_lent_ = false;
};

}  // namespace cudafilters
