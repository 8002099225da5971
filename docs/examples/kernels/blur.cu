// A box blur. v0 is the radius in pixels (3 if not set, and at most 32).
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const int radius = p.v[0] > 0 ? static_cast<int>(fminf(p.v[0], 32.0F)) : 3;
  const float weight = 1.0F / static_cast<float>(((2 * radius) + 1) * ((2 * radius) + 1));
  float4 sum = make_float4(0, 0, 0, 0);
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      sum += in(x + dx, y + dy);
    }
  }
  return sum * weight;
}
