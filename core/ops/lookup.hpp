#pragma once

#include "core/colour/lookup.hpp"
#include "core/plan/operation.hpp"

namespace cudafilters {

struct Cube;

/// A file's tables as the backends read them. A new strength or format needs no new ones.
struct LookupTables {
  Lookup::Grid curves;
  Lookup::Grid lattice;
  SharedBytes entries;

  static LookupTables of(const Cube& cube);
};

Operation lookup_operation(const Picture& picture, const LookupTables& tables,
                           Interpolation interpolation, double strength);

}  // namespace cudafilters
