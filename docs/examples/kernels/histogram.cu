// A luma histogram, with results=256. The picture stays as it is.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float4 c = in(x, y);
  atomicAdd(&p.results[clamp(__float2int_rn(luma(c) * 255), 0, 255)], 1.0F);
  return c;
}
