#include "tests/support/reference_deinterlace.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace test::reference {
namespace {

int mean_up(int a, int b) {
  return (a + b + 1) / 2;
}

int round_down(double number) {
  return static_cast<int>(std::floor(number));
}

/// One field's samples above and below a missing one.
struct FieldColumn {
  Field field;
  int component = 0;
  int x = 0;
  int y = 0;

  /// Beyond the picture it is the field's nearest row.
  int operator[](int rows_down) const {
    int row = y + rows_down;
    while (row < 0) {
      row += 2;
    }
    while (row >= field.frame->components[component].height) {
      row -= 2;
    }
    return field.frame->value(component, x, row);
  }
};

int missing_value(const std::vector<Field>& fields, int time, int component, int x, int y) {
  const int max = fields[time].frame->spec.max(component);
  const auto has = [&](int away) { return time + away >= 0 && time + away < std::ssize(fields); };
  const auto column = [&](int away) { return FieldColumn{fields[time + away], component, x, y}; };

  const FieldColumn own = column(0);
  const int inner = mean_up(own[-1], own[1]);
  const int outer = mean_up(own[-3], own[3]);
  const int step = std::abs(own[-1] - own[1]);
  const int held = mean_up(outer, std::clamp(outer, inner - step, inner + step));
  const double spatial = ((40 * (own[-1] + own[1])) - (16 * held) + 12) / 64.0;

  const bool at_end = !has(-1) || !has(1);
  const int inward = has(1) ? 1 : -1;
  if (at_end && !has(2 * inward)) {
    return std::clamp(round_down(spatial + 0.5), 0, max);
  }
  const FieldColumn a = column(at_end ? inward : 1);
  const FieldColumn b = column(!at_end ? -1 : has(3 * inward) ? 3 * inward : inward);
  const int two_back = has(-2) ? -2 : 0;
  const int two_on = has(2) ? 2 : 0;
  const FieldColumn c = column(two_back != 0 ? two_back : two_on);
  const FieldColumn d = column(two_on != 0 ? two_on : two_back);

  const auto level = [&](int row) { return mean_up(a[row], b[row]); };
  const auto change = [&](int row) { return std::abs(a[row] - b[row]); };
  const auto drift = [&](const FieldColumn& other) {
    return mean_up(std::abs(other[-1] - own[-1]), std::abs(other[1] - own[1]));
  };
  const int near = mean_up(level(-2), level(2));
  const int far = mean_up(level(-4), level(4));
  const double moving = spatial + (((3 * (a[0] + b[0])) - (10 * near) + (4 * far)) / 64.0);
  const int expected_inner = mean_up(mean_up(c[-1], c[1]), mean_up(d[-1], d[1]));
  const double still = ((a[0] + b[0]) / 2.0) + ((((own[-1] + own[1]) / 2.0) - expected_inner) / 4);

  const int motion = std::min(
      mean_up(change(0), mean_up(change(-2), change(2))) + std::max(drift(c), drift(d)), max);
  const int vertical =
      std::min(step + (2 * std::abs(level(0) - near)) + (std::abs(inner - outer) / 2), max);
  const int detail = std::max(vertical - (std::abs(inner - level(0)) / 2), 0) / (at_end ? 4 : 1);
  double share = 0;
  while (share < 1 && motion > (share + 0.125) * detail) {
    share += 0.25;
  }
  return std::clamp(round_down(still + (share * (moving - still)) + 0.5), 0, max);
}

}  // namespace

Image deinterlace(const std::vector<Field>& fields, int own) {
  Image out = *fields[own].frame;
  for (int index = 0; index < out.spec.components(); ++index) {
    const Component& component = out.components[index];
    for (int y = 1 - fields[own].parity; component.height > 1 && y < component.height; y += 2) {
      for (int x = 0; x < component.width; ++x) {
        out.set_value(index, x, y, missing_value(fields, own, index, x, y));
      }
    }
  }
  return out;
}

std::vector<Image> deinterlace(const std::vector<Image>& frames, bool top_first) {
  const int count = static_cast<int>(frames.size());
  std::vector<Image> out;
  for (int frame = 0; frame < count; ++frame) {
    const int first = std::max(frame - 1, 0);
    std::vector<Field> fields;
    for (int other = first; other < std::min(frame + 2, count); ++other) {
      fields.push_back({&frames[other], top_first ? 0 : 1});
      fields.push_back({&frames[other], top_first ? 1 : 0});
    }
    out.push_back(deinterlace(fields, 2 * (frame - first)));
    out.push_back(deinterlace(fields, (2 * (frame - first)) + 1));
  }
  return out;
}

}  // namespace test::reference
