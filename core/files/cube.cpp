#include "core/files/cube.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>

#include "core/files/text_file.hpp"
#include "core/files/words.hpp"

namespace cudafilters {
namespace {

constexpr std::size_t kMaxCubeBytes = std::size_t{128} << 20;
constexpr int kMaxCurvesSize = 65536;
constexpr int kMaxLatticeSize = 129;

using Colour = std::array<float, 3>;

Origin table_in(const std::string& name) {
  return Origin("the colour table in " + name);
}

std::size_t row_count(const Cube::Table& table, int axes) {
  const auto size = static_cast<std::size_t>(table.size);
  return axes == 1 ? size : size * size * size;
}

/// One end of a table's domain, and the line that gave it.
struct Bound {
  Colour value{};
  int line = 0;
};

struct Domain {
  std::optional<Bound> low;
  std::optional<Bound> high;
};

class CubeReader {
 public:
  explicit CubeReader(Origin origin) : origin_(std::move(origin)) {}

  Cube read(std::string_view text) && {
    while (!text.empty()) {
      ++line_;
      const std::string_view line = take_line(text);
      read_line(trimmed(line.substr(0, line.find('#'))));
    }
    if (expected_rows() == 0) {
      origin_.refuse("it has no LUT_3D_SIZE or LUT_1D_SIZE");
    }
    settle_domains();
    if (rows() < expected_rows()) {
      refuse("the file ends after " + std::to_string(rows()) + " of its " +
             std::to_string(expected_rows()) + " rows");
    }
    return std::move(cube_);
  }

 private:
  [[noreturn]] void refuse(const std::string& reason,
                           std::source_location where = std::source_location::current()) const {
    origin_.at_line(line_).refuse(reason, where);
  }

  [[nodiscard]] std::size_t rows() const {
    return cube_.curves.entries.size() + cube_.lattice.entries.size();
  }

  [[nodiscard]] std::size_t expected_rows() const {
    return row_count(cube_.curves, 1) + row_count(cube_.lattice, 3);
  }

  void read_line(std::string_view line) {
    if (line.empty()) {
      return;
    }
    const char first = line.front();
    if ((first >= '0' && first <= '9') || first == '-' || first == '+' || first == '.') {
      read_row(line);
    } else {
      read_keyword(line);
    }
  }

  void read_keyword(std::string_view line) {
    const std::string_view keyword = take_word(line);
    const auto is = [&](std::string_view name) { return same_name(keyword, name); };
    if (is("TITLE")) {
      return;
    }
    if (is("LUT_IN_VIDEO_RANGE")) {
      cube_.takes_video_range = true;
    } else if (is("LUT_OUT_VIDEO_RANGE")) {
      cube_.gives_video_range = true;
    } else if (is("LUT_1D_SIZE")) {
      check_place(keyword, cube_.curves.size != 0);
      cube_.curves.size = read_size(keyword, line, kMaxCurvesSize);
    } else if (is("LUT_3D_SIZE")) {
      check_place(keyword, cube_.lattice.size != 0);
      cube_.lattice.size = read_size(keyword, line, kMaxLatticeSize);
    } else if (is("DOMAIN_MIN") || is("DOMAIN_MAX")) {
      std::optional<Bound>& bound = is("DOMAIN_MIN") ? domain_.low : domain_.high;
      check_place(keyword, bound.has_value());
      bound = Bound{read_numbers<3>(keyword, line), line_};
    } else if (is("LUT_1D_INPUT_RANGE") || is("LUT_3D_INPUT_RANGE")) {
      Domain& range = is("LUT_1D_INPUT_RANGE") ? curves_range_ : lattice_range_;
      check_place(keyword, range.low.has_value());
      const auto [low, high] = read_numbers<2>(keyword, line);
      range = {Bound{{low, low, low}, line_}, Bound{{high, high, high}, line_}};
    } else {
      refuse(in_quotes(keyword) + " is neither a .cube keyword nor a finite number");
    }
  }

  void check_place(std::string_view keyword, bool seen) const {
    if (seen) {
      refuse(in_quotes(keyword) + " is given twice");
    }
    if (rows() > 0) {
      refuse(in_quotes(keyword) + " must come before the rows");
    }
  }

  [[nodiscard]] int read_size(std::string_view keyword, std::string_view text, int max) const {
    const std::optional<int> size = to_whole_number(trimmed(text), 2, max);
    if (!size) {
      refuse(in_quotes(keyword) + " must be a whole number from 2 to " + std::to_string(max) +
             ", not " + in_quotes(trimmed(text)));
    }
    return *size;
  }

  /// `keyword` is empty for a row.
  template <std::size_t Count>
  [[nodiscard]] std::array<float, Count> read_numbers(std::string_view keyword,
                                                      std::string_view text) const {
    std::array<float, Count> numbers{};
    std::size_t found = 0;
    for (; found < Count && !text.empty(); ++found) {
      const std::string_view word = take_word(text);
      const std::optional<double> number = to_number(word);
      if (!number || std::abs(*number) > std::numeric_limits<float>::max()) {
        refuse(in_quotes(word) + why_no_number(word));
      }
      numbers[found] = static_cast<float>(*number);
    }
    if (found < Count || !text.empty()) {
      refuse((keyword.empty() ? "a row" : in_quotes(keyword)) + " needs " + std::to_string(Count) +
             " numbers, and has " + (text.empty() ? std::to_string(found) : "more"));
    }
    return numbers;
  }

  void read_row(std::string_view line) {
    if (expected_rows() == 0) {
      refuse("a row comes before LUT_3D_SIZE or LUT_1D_SIZE");
    }
    if (rows() == expected_rows()) {
      refuse("there are more than the " + std::to_string(rows()) + " rows that the size calls for");
    }
    Cube::Table& table = rows() < row_count(cube_.curves, 1) ? cube_.curves : cube_.lattice;
    table.entries.push_back(read_numbers<3>({}, line));
  }

  void settle_domains() {
    const bool has_curves = cube_.curves.size != 0;
    if (has_curves && cube_.lattice.size != 0) {
      // DOMAIN_MIN and DOMAIN_MAX are of the file's input, which the shaper takes.
      set_domain(cube_.curves, combined_with_domain(curves_range_));
      set_domain(cube_.lattice, lattice_range_);
      return;
    }
    const Domain& own = has_curves ? curves_range_ : lattice_range_;
    const Domain& other = has_curves ? lattice_range_ : curves_range_;
    set_domain(has_curves ? cube_.curves : cube_.lattice,
               combined_with_domain(own.low ? own : other));
  }

  /// Some writers give both Adobe's keywords and Resolve's, to suit either reader.
  [[nodiscard]] Domain combined_with_domain(const Domain& range) const {
    const auto combine = [&](const std::optional<Bound>& adobe,
                             const std::optional<Bound>& resolve) {
      if (adobe && resolve && adobe->value != resolve->value) {
        origin_.at_line(adobe->line)
            .refuse("the domain differs from the input range on line " +
                    std::to_string(resolve->line));
      }
      return adobe ? adobe : resolve;
    };
    return {combine(domain_.low, range.low), combine(domain_.high, range.high)};
  }

  void set_domain(Cube::Table& table, const Domain& domain) const {
    const Bound low = domain.low.value_or(Bound{table.low});
    const Bound high = domain.high.value_or(Bound{table.high});
    const Origin origin = origin_.at_line(std::max(low.line, high.line));
    for (std::size_t channel = 0; channel < 3; ++channel) {
      if (low.value[channel] >= high.value[channel]) {
        origin.refuse("the lowest input must be less than the highest");
      }
      // Inputs are divided by the width.
      if (!std::isnormal(high.value[channel] - low.value[channel])) {
        origin.refuse("the range of inputs is too wide or too narrow");
      }
    }
    table.low = low.value;
    table.high = high.value;
  }

  Origin origin_;
  int line_ = 0;
  Cube cube_;
  Domain domain_;
  Domain curves_range_;
  Domain lattice_range_;
};

}  // namespace

Cube Cube::from_text(const std::string& name, std::string_view text) {
  const Origin origin = table_in(name);
  return CubeReader(origin).read(plain_text(origin, text, kMaxCubeBytes));
}

Cube Cube::from_file(const std::string& path) {
  return from_text(path, read_file(table_in(path), path, kMaxCubeBytes));
}

}  // namespace cudafilters
