// Top to bottom.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  return in(x, in.height - 1 - y);
}
