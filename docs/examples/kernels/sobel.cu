// Sobel edges, white on black. v0 is the gain (1 if not set).
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const auto at = [&](int dx, int dy) {
    const float4 c = in(x + dx, y + dy);
    return (0.299F * c.x) + (0.587F * c.y) + (0.114F * c.z);
  };
  const float across =
      at(1, -1) + (2 * at(1, 0)) + at(1, 1) - at(-1, -1) - (2 * at(-1, 0)) - at(-1, 1);
  const float down =
      at(-1, 1) + (2 * at(0, 1)) + at(1, 1) - at(-1, -1) - (2 * at(0, -1)) - at(1, -1);
  const float gain = p.v[0] > 0 ? p.v[0] : 1.0F;
  const float edge = fminf(gain * hypotf(across, down) / 4, 1.0F);
  return make_float4(edge, edge, edge, 1.0F);
}
