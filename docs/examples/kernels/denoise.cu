// Temporal denoising, with previous=output. Still pixels are averaged over time. Those whose luma
// changes by v0 (0.4 if not set) are taken as they come, so that motion leaves no trail.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float4 now = in(x, y);
  const float4 before = p.previous(x, y);
  const float motion = fabsf(luma(now - before)) / (p.v[0] > 0 ? p.v[0] : 0.4F);
  return mix(before, now, clamp(motion, 0.2F, 1.0F));
}
