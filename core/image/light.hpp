#pragma once

namespace cudafilters {

/// What R'G'B' stands for.
struct Light {
  enum class Transfer { sdr, pq, hlg };
  enum class Primaries { bt709, bt2020, dci_p3, display_p3, adobe_rgb };

  Transfer transfer = Transfer::sdr;
  Primaries primaries = Primaries::bt709;
  double pq_peak = 1000;  ///< In nits: the most that a PQ picture has.

  /// Whether the same samples are the same light in both.
  [[nodiscard]] bool codes_like(const Light& other) const {
    return transfer == other.transfer && primaries == other.primaries;
  }
};

}  // namespace cudafilters
