#pragma once

#include <ostream>
#include <string>

#include "tests/bench/plan.hpp"

namespace bench {

/// A Markdown table of the comparisons whose two sides were measured.
void write_table(std::ostream& out, const Plan& plan, const Results& results);

/// An SVG bar chart of the ways to flip 4K video in system memory.
void write_chart(std::ostream& out, const Results& results, const std::string& machine);

}  // namespace bench
