#pragma once

namespace test {

/// Registers `greedydecoder`, which stands in for NVDEC. It copies raw frames into the pool that
/// downstream proposes, and picks CUDAMemory whenever downstream's caps allow that.
void register_greedy_decoder();

}  // namespace test
