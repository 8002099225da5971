#pragma once

namespace cudafilters {

enum class WantedBackend { automatic, cuda, cpu };
enum class ActiveBackend { none, cuda, cpu };

}  // namespace cudafilters
