#include "core/ops/deinterlace.hpp"

#include <algorithm>
#include <array>

#include "core/ops/flip.hpp"
#include "core/steps/deinterlace.hpp"

namespace cudafilters {
namespace {

using fields::Reach;

/// The fields that play each part.
struct Cast {
  Reach reach = Reach::none;
  std::array<int, Deinterlace::input_count> distances{};  ///< In time, from the own one.
};

Cast cast_of(const FieldRun& run) {
  const int earlier = run.own;
  const int later = static_cast<int>(run.ages.size()) - 1 - run.own;
  if (earlier > 0 && later > 0) {
    const int back = earlier > 1 ? -2 : 0;
    const int ahead = later > 1 ? 2 : 0;
    return {Reach::both_sides, {0, -1, 1, back != 0 ? back : ahead, ahead != 0 ? ahead : back}};
  }
  const int count = std::max(earlier, later);
  if (count < 2) {
    return {};  // No two fields of one parity, so nothing to tell motion by.
  }
  // The third field stands in for the missing one, so that motion in the missing rows shows.
  const int side = later > 0 ? 1 : -1;
  return {Reach::one_side, {0, count > 2 ? 3 * side : side, side, 2 * side, 2 * side}};
}

Packing quad_packing(const Format& format) {
  if (format.storage == Storage::packed_32) {
    return Packing::u10x3_2;
  }
  return format.depth > 8 ? Packing::u16x2 : Packing::u8x4;
}

Operation from_history(const FieldStore& store) {
  return {.output = store.frame.geometry(), .history = {store.input().geometry(), store.depth()}};
}

Pass fill_plane(const FieldStore& store, int plane, int parity, const FieldRun& run) {
  constexpr int kCost = 3;
  const Format& format = *store.frame.format;
  const Extent extent = store.frame.extent(plane);
  const Cast cast = cast_of(run);
  const auto pairs_of_rows = [extent](int /*plane*/, const Rect& area) {
    return Rect{area.x, 2 * area.y, area.width,
                std::min(2 * area.bottom(), extent.rows) - (2 * area.y)};
  };
  Pass pass{.step = Deinterlace{.packing = quad_packing(format),
                                .word = format.word(),
                                .reach = cast.reach,
                                .woven = store.woven,
                                .parity = parity,
                                .rows = extent.rows},
            .output = {{Use::output}, {plane}, pairs_of_rows},
            .target = {0, 0, extent.row_bytes, divide_up(extent.rows, 2)},
            .cost = kCost};
  const Footprint whole = whole_planes_of(store.input().geometry());
  for (const int distance : cast.distances) {
    pass.inputs.push_back({{Use::history, run.ages[run.own + distance]}, {plane}, whole});
  }
  return pass;
}

}  // namespace

Picture FieldStore::input() const {
  Picture input = frame;
  input.height = divide_up(frame.height, inputs_a_frame());
  return input;
}

Operation FieldStore::keep() const {
  const Geometry geometry = input().geometry();
  Operation operation{.input = geometry, .history = {geometry, depth(), true}};
  for (int plane = 0; plane < geometry.plane_count; ++plane) {
    operation.passes.push_back(copy_plane(geometry, plane, {Use::input}, {Use::history}));
  }
  return operation;
}

Operation FieldStore::recall(int age) const {
  Operation operation = from_history(*this);
  for (int plane = 0; plane < operation.output.plane_count; ++plane) {
    operation.passes.push_back(copy_plane(operation.output, plane, {Use::history, age}));
  }
  return operation;
}

Operation FieldStore::deinterlace(const FieldRun& run) const {
  Operation operation = from_history(*this);
  for (int plane = 0; plane < operation.output.plane_count; ++plane) {
    const int parity = (run.parity + (run.first_row >> frame.format->subsampling(plane).y)) % 2;
    if (frame.rows(plane) > 1) {
      operation.passes.push_back(fill_plane(*this, plane, parity, run));
      continue;
    }
    // The only row is the top field's.
    const int holder =
        !woven && parity == 1 && run.ages.size() > 1 ? run.own + (run.own > 0 ? -1 : 1) : run.own;
    operation.passes.push_back(
        copy_plane(operation.output, plane, {Use::history, run.ages[holder]}));
  }
  return operation;
}

}  // namespace cudafilters
