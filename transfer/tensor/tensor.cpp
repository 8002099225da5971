#include "transfer/tensor/tensor.hpp"

#include <algorithm>
#include <utility>

#include "transfer/surface.hpp"

namespace cudafilters {

Tensor::Tensor(std::shared_ptr<TensorStore> store, const TensorShape& shape)
    : store_(std::move(store)), shape_(shape), block_(store_->take(shape.bytes())) {}

Tensor::~Tensor() {
  store_->give_back(std::move(block_), is_lent_);
}

Endpoint Tensor::endpoint(const Geometry& geometry) const {
  return {.planes = stack_planes({bytes().data(), geometry.planes[0].row_bytes}, geometry),
          .on_device = device() != nullptr,
          .stream = store_->stream()};
}

void Tensor::end_write() {
  if (device() != nullptr) {
    written_ = store_->fence();
    block_.front().used = written_;
  }
}

void Tensor::wait_for_write() const {
  if (written_) {
    written_->wait();
  }
}

void Tensor::lend() {
  wait_for_write();
  // A deleter may run where CUDA must not be called. A consumer that takes a new tensor is not in
  // such a place, and is not capturing a graph either.
  if (!is_lent_.exchange(true)) {
    store_->fence_returns();
  }
}

std::shared_ptr<Tensor> Tensor::copy_to(std::shared_ptr<TensorStore> store) const {
  wait_for_write();
  if (is_lent_ && device() != nullptr) {
    store_->fence_context()->wait();
  }
  auto copy = std::make_shared<Tensor>(std::move(store), shape_);
  const bool ends_on_device = copy->device() != nullptr;
  const TensorStore& mover = ends_on_device ? *copy->store_ : *store_;
  if (mover.device() == nullptr) {
    std::ranges::copy(bytes(), copy->bytes().begin());
    return copy;
  }
  mover.device()->copy(bytes(), copy->bytes().data(), mover.stream());
  mover.device()->finish_stream(mover.stream());
  if (!ends_on_device) {
    mover.count_download(bytes().size());
  }
  return copy;
}

std::shared_ptr<Tensor> Tensor::copy_to_host() const {
  return copy_to(std::make_shared<TensorStore>());
}

}  // namespace cudafilters
