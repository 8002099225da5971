#pragma once

namespace cudafilters {

/// The destructor for a PyCapsule that holds an exported tensor: it runs the deleter, unless a
/// consumer has taken the tensor over. It is here since one written in Python would lose an
/// exception that is on its way, and could not run while the interpreter exits.
void destroy_capsule(void* capsule) noexcept;

}  // namespace cudafilters
