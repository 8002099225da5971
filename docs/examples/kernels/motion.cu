// Motion detection, with previous=input results=1. Pixels that changed turn red, and the result is
// their number. v0 is the least change of luma that counts (0.1 if not set).
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float4 now = in(x, y);
  const float threshold = p.v[0] > 0 ? p.v[0] : 0.1F;
  if (fabsf(luma(now) - luma(p.previous(x, y))) < threshold) {
    return now;
  }
  atomicAdd(&p.results[0], 1.0F);
  return make_float4(1, 0, 0, now.w);
}
