#include "tests/bench/report.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

namespace bench {
namespace {

std::string fixed(double value, int decimals) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(decimals) << value;
  return text.str();
}

std::string time_text(double microseconds) {
  return fixed(microseconds, microseconds < 100 ? 1 : 0);
}

/// Leaves out the size and format if they are those of `ours`.
std::string shortened(const std::string& other, const std::string& ours) {
  const auto label = ours.find(' ', ours.find(' ') + 1) + 1;
  return other.starts_with(ours.substr(0, label)) ? other.substr(label) : other;
}

}  // namespace

void write_table(std::ostream& out, const Plan& plan, const Results& results) {
  std::vector<Comparison> rows = plan.comparisons;
  std::ranges::stable_sort(rows, {},
                           [](const Comparison& row) { return row.id.empty() ? "~" : row.id; });
  out << "\n| | Ours | µs | CPU µs | Peer or limit | µs | Speed ratio | Target | |\n"
      << "|---|---|--:|--:|---|--:|--:|--:|---|\n";
  for (const Comparison& row : rows) {
    if (!results.contains(row.ours) || !results.contains(row.other)) {
      continue;
    }
    const Measurement& ours = results.at(row.ours);
    const double other = results.at(row.other).microseconds;
    const double ratio = other / ours.microseconds;
    out << "| " << row.id << " | " << row.ours << " | " << time_text(ours.microseconds) << " | "
        << time_text(ours.cpu_microseconds) << " | " << shortened(row.other, row.ours) << " | "
        << time_text(other) << " | " << fixed(ratio, 2) << " | ";
    if (row.target > 0) {
      out << fixed(row.target, 2) << " | " << (ratio >= row.target ? "met" : "MISSED") << " |\n";
    } else {
      out << "| |\n";
    }
  }
}

void write_chart(std::ostream& out, const Results& results, const std::string& machine) {
  constexpr std::array kBars{
      "videoflip",         "upstream route",    "cudavflip, CPU",           "cudavflip, fresh",
      "cudavflip, camera", "cudavflip, pinned", "cudavflip, pinned, queue", "bus limit"};
  constexpr int kRowHeight = 22;
  constexpr int kBarLeft = 190;
  constexpr int kBarWidth = 450;
  int y = 24;
  const auto text = [&](double x, const std::string& words, const char* attributes) {
    out << "<text x='" << fixed(x, 0) << "' y='" << y << "' " << attributes << ">" << words
        << "</text>\n";
  };
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='720' height='474' "
         "font-family='sans-serif' "
         "font-size='13'>\n<rect width='720' height='474' fill='white'/>\n";
  text(12, "Vertical flip, system memory in and out: frames a second on " + machine,
       "font-weight='bold'");
  for (const std::string label : {"4K NV12 ", "4K RGBA "}) {
    const auto rate = [&](const char* bar) {
      const auto found = results.find(label + bar);
      return found != results.end() ? 1e6 / found->second.microseconds : 0;
    };
    const double fastest = std::max(rate(std::ranges::max(kBars, {}, rate)), 1.0);
    y += kRowHeight + 14;
    text(12, label, "font-weight='bold'");
    for (const char* bar : kBars) {
      y += kRowHeight;
      const double width = kBarWidth * rate(bar) / fastest;
      text(kBarLeft - 8, bar, "text-anchor='end'");
      out << "<rect x='" << kBarLeft << "' y='" << y - 13 << "' width='" << fixed(width, 1)
          << "' height='16' fill='"
          << (std::string_view(bar).starts_with("cudavflip") ? "#2a7f3f" : "#9aa0a6") << "'/>\n";
      text(kBarLeft + width + 6, rate(bar) > 0 ? fixed(rate(bar), 0) : "not measured", "");
    }
  }
  out << "</svg>\n";
}

}  // namespace bench
