#include "transfer/user_memory.hpp"

#include <algorithm>
#include <cstring>

namespace cudafilters {
namespace {

/// Data crosses in pieces, so that little stays pinned however much there is.
constexpr std::size_t kDataPieceBytes = std::size_t{2} << 20;

Extent one_row(std::size_t bytes) {
  return {static_cast<int>(bytes), 1};
}

Geometry one_plane(Extent extent) {
  return {1, {extent}};
}

Geometry previous_geometry(const UserCall& call) {
  if (call.previous == Previous::none) {
    return {};
  }
  return (call.previous == Previous::input ? call.in : call.out).geometry();
}

}  // namespace

void UserMemory::Mirror::reserve(Device& device, std::size_t bytes) {
  surface.reshape(device, one_plane(one_row(bytes)));
  pages.reshape(device, one_plane(one_row(bytes)));
}

bool UserMemory::suits(const UserCall& call) const {
  return call.data == data_ && previous_geometry(call) == previous_.geometry();
}

void UserMemory::refit(const UserCall& call) {
  if (const Geometry geometry = previous_geometry(call); geometry != previous_.geometry()) {
    previous_holds_ = Previous::none;
    previous_ = {};
    if (call.previous != Previous::none) {
      previous_.reshape(device_, geometry);
    }
  }
  if (call.data != data_) {
    load_data(call.data);
  }
}

void UserMemory::load_data(const UserData& data) {
  data_.reset();
  if (!data) {
    data_surface_ = {};
    data_pages_.release();
    return;
  }
  data_surface_.reshape(device_, one_plane(one_row(data->size())));
  data_pages_.reshape(device_, one_plane(one_row(std::min(data->size(), kDataPieceBytes))));
  const Plane pages = data_pages_.planes()[0];
  for (std::size_t done = 0; done < data->size(); done += kDataPieceBytes) {
    const std::size_t bytes = std::min(data->size() - done, kDataPieceBytes);
    std::memcpy(pages.data, data->data() + done, bytes);
    const Plane piece{data_surface_.planes()[0].data + done, pages.pitch};
    device_.upload(pages, piece, one_row(bytes), residence_.upload_stream());
    device_.finish_stream(residence_.upload_stream());
  }
  data_ = data;
}

void UserMemory::load_regions(const std::vector<Rect>& regions, StreamHandle stream) {
  region_memory_.reserve(device_, kMaxUserRegions * sizeof(Rect));
  if (region_memory_.copied) {
    region_memory_.copied->wait();
  }
  const std::size_t bytes = regions.size() * sizeof(Rect);
  std::memcpy(region_memory_.on_host().data, regions.data(), bytes);
  device_.upload(region_memory_.on_host(), region_memory_.on_device(), one_row(bytes), stream);
  region_memory_.copied = residence_.fence(stream);
  regions_ = regions;
}

void UserMemory::begin_frame(const UserCall& call, StreamHandle stream) {
  bindings_ = {.data = data_surface_.planes()[0].data};
  if (call.follows_last_call && call.previous == previous_holds_) {
    bindings_.previous = read_only(previous_.planes());
  }
  if (!call.regions.empty()) {
    if (call.regions != regions_) {
      load_regions(call.regions, stream);
    }
    bindings_.regions = reinterpret_cast<const Rect*>(region_memory_.on_device().data);
  }
  // A function that adds to its results while none are wanted must do no harm.
  result_memory_.reserve(device_, kMaxUserResults * sizeof(float));
  bindings_.results = reinterpret_cast<float*>(result_memory_.on_device().data);
  result_count_ = call.result_count;
  if (result_count_ > 0) {
    device_.clear({result_memory_.on_device().data, result_count_ * sizeof(float)}, stream);
  }
}

void UserMemory::end_frame(const UserCall& call, const ConstPlanes& in, const ConstPlanes& out,
                           StreamHandle stream) {
  if (result_count_ > 0) {
    device_.download(result_memory_.on_device(), result_memory_.on_host(),
                     one_row(result_count_ * sizeof(float)), stream);
    result_memory_.copied = residence_.fence(stream);
  }
  // A copy, since the frame itself goes back to its pool or on to an element that may write it.
  const ConstPlanes& kept = call.previous == Previous::input ? in : out;
  const Geometry& geometry = previous_.geometry();
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    device_.copy_plane(kept[plane], previous_.planes()[plane], geometry.planes[plane], stream);
  }
  previous_holds_ = call.previous;
}

std::span<const float> UserMemory::results() const {
  if (result_count_ > 0) {
    result_memory_.copied->wait();
  }
  return {reinterpret_cast<const float*>(result_memory_.on_host().data), result_count_};
}

}  // namespace cudafilters
