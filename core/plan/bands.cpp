#include "core/plan/bands.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "core/image/box.hpp"

namespace cudafilters {
namespace {

/// Where part `index` of `count` starts. The cuts are the same seen from either end, so the bands
/// of a flipped frame line up with those of the element before.
int cut(int size, int index, int count) {
  const auto share = [&](int parts) {
    return static_cast<int>(std::int64_t{size} * parts / count);
  };
  return 2 * index <= count ? share(index) : size - share(count - index);
}

std::vector<Rect> areas_of(const Pass& pass, int count) {
  const auto& [by_columns, unit, least] = pass.cuts;
  const Rect& target = pass.target;
  const int size = by_columns ? target.width : target.height;
  const int units = divide_up(size, unit);
  const int parts = std::min(std::clamp(size / least, 1, count), units);
  std::vector<Rect> areas;
  for (int part = 0; part < parts; ++part) {
    const int first = cut(units, part, parts) * unit;
    const int length = std::min(cut(units, part + 1, parts) * unit, size) - first;
    areas.push_back(by_columns ? Rect{target.x + first, target.y, length, target.height}
                               : Rect{target.x, target.y + first, target.width, length});
  }
  return areas;
}

struct Access {
  ImageId image;
  Region region;
  bool writes;

  [[nodiscard]] bool overlaps(const Access& other) const {
    return image == other.image && region.plane == other.region.plane &&
           !is_empty(shared_part(region.bytes, other.region.bytes));
  }
};

/// A band, with all that it touches.
struct Work {
  Band band;
  std::vector<Access> accesses;

  Work(const Pass& pass, int index, const Rect& area) : band{index, area} {
    const auto add = [&](const Operand& operand, bool writes) {
      for (const int plane : operand.planes) {
        if (const Rect bytes = operand.footprint(plane, area); bytes.height > 0) {
          accesses.push_back({operand.image, {plane, bytes}, writes});
        }
      }
    };
    std::ranges::for_each(pass.inputs, [&](const Operand& input) { add(input, false); });
    add(pass.output, true);
  }

  [[nodiscard]] bool must_follow(const Work& earlier) const {
    return std::ranges::any_of(accesses, [&](const Access& own) {
      return std::ranges::any_of(earlier.accesses, [&](const Access& other) {
        return (own.writes || other.writes) && own.overlaps(other);
      });
    });
  }

  [[nodiscard]] bool writes_over(const Access& access) const {
    return std::ranges::any_of(
        accesses, [&](const Access& own) { return own.writes && own.overlaps(access); });
  }
};

/// Puts each band straight after the last one that it needs, so that the bus need not wait for a
/// whole pass. One that needs none goes last.
void add_pass(const Pass& pass, int index, int count, std::vector<Work>& order) {
  const auto needs_nothing = static_cast<std::ptrdiff_t>(order.size());
  std::vector<std::pair<std::ptrdiff_t, Work>> placed;
  int stage = 0;
  for (const Rect& area : areas_of(pass, count)) {
    Work work(pass, index, area);
    std::ptrdiff_t place = needs_nothing;
    for (std::ptrdiff_t earlier = 0; earlier < needs_nothing; ++earlier) {
      if (work.must_follow(order[earlier])) {
        place = earlier + 1;
        stage = std::max(stage, order[earlier].band.stage + 1);
      }
    }
    placed.emplace_back(place, std::move(work));
  }
  std::ranges::stable_sort(placed, {}, [](const auto& each) { return each.first; });
  for (std::ptrdiff_t added = 0; auto& [place, work] : placed) {
    work.band.stage = stage;
    order.insert(order.begin() + place + added++, std::move(work));
  }
}

/// Has the band fetch the rows that it reads beyond those `fetched` so far. All passes that read a
/// plane read the same columns.
void add_fetches(Band& band, const Region& read, int plane_rows, int count, Span& fetched) {
  const Span before = fetched.size() > 0 ? fetched : Span{read.bytes.y, read.bytes.y};
  fetched = before.joined({read.bytes.y, read.bytes.bottom()});
  for (const Span rows : {Span{fetched.begin, before.begin}, Span{before.end, fetched.end}}) {
    // A band that needs many bands' worth takes them one by one, so staging overlaps the bus.
    const int parts = std::max(rows.size() * count / plane_rows, 1);
    for (int part = 0; part < parts; ++part) {
      const int first = cut(rows.size(), part, parts);
      if (const int height = cut(rows.size(), part + 1, parts) - first; height > 0) {
        band.fetches.push_back(
            {read.plane, {read.bytes.x, rows.begin + first, read.bytes.width, height}});
      }
    }
  }
}

/// Gives what a band writes of the output to the last band that writes any of it. A later pass only
/// writes over what an earlier one has, and so has nothing to add.
void add_finish(std::span<Work> order, std::size_t writer, const Access& write) {
  const auto writes_over = [&](const Work& work) { return work.writes_over(write); };
  if (std::ranges::none_of(order.first(writer), writes_over)) {
    std::find_if(order.rbegin(), order.rend(), writes_over)->band.finishes.push_back(write.region);
  }
}

}  // namespace

std::vector<Band> cut_into_bands(const Operation& operation, std::span<const int> counts) {
  std::vector<Work> order;
  for (int index = 0; const Pass& pass : operation.passes) {
    add_pass(pass, index, counts[index], order);
    ++index;
  }
  std::array<Span, kMaxPlanes> fetched{};
  for (std::size_t index = 0; index < order.size(); ++index) {
    Band& band = order[index].band;
    for (const Access& access : order[index].accesses) {
      const int plane = access.region.plane;
      if (access.image.use == Use::input) {
        band.reads.push_back(access.region);
        add_fetches(band, access.region, operation.input.planes[plane].rows, counts[band.pass],
                    fetched[plane]);
      } else if (access.image.use == Use::output && access.writes) {
        add_finish(order, index, access);
      }
    }
  }
  std::vector<Band> bands;
  bands.reserve(order.size());
  std::ranges::transform(order, std::back_inserter(bands),
                         [](Work& work) { return std::move(work.band); });
  return bands;
}

}  // namespace cudafilters
