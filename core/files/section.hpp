// Finds a camera's values in a file's tree, and names the key and the line of a bad one.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "core/files/lens_numbers.hpp"
#include "core/files/tree.hpp"

namespace cudafilters {

/// A value, and the key that it was found by.
struct Field {
  std::string key;
  Tree::Node value;

  [[noreturn]] void refuse(const std::string& fault,
                           std::source_location where = std::source_location::current()) const;

  /// Of a list, a list of rows, or a matrix's `data`. It stops past the most that any list has.
  [[nodiscard]] std::vector<Tree::Node> cells() const;
  [[nodiscard]] LensNumbers numbers() const;
  /// The same for a list of any length, where no count would give decimal commas away.
  [[nodiscard]] LensNumbers coefficients() const;
  [[nodiscard]] int pixels() const;
};

/// The keys that describe one camera.
struct Section {
  Tree::Node map;
  Origin origin;
  std::string name;

  /// Writers differ in their keys. The first that is there counts.
  [[nodiscard]] std::optional<Field> find(std::initializer_list<std::string> keys) const;
  [[nodiscard]] Field require(std::initializer_list<std::string> keys) const;
};

}  // namespace cudafilters
