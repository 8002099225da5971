// Radial lens correction. v0 and v1 are k1 and k2, with the corners at radius 1.
// A negative k1 straightens barrel distortion, and a positive one pincushion.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float centre_x = static_cast<float>(in.width - 1) / 2;
  const float centre_y = static_cast<float>(in.height - 1) / 2;
  const float dx = static_cast<float>(x) - centre_x;
  const float dy = static_cast<float>(y) - centre_y;
  const float r2 =
      ((dx * dx) + (dy * dy)) / fmaxf((centre_x * centre_x) + (centre_y * centre_y), 1.0F);
  const float scale = 1 + (p.v[0] * r2) + (p.v[1] * r2 * r2);
  return in.sample(centre_x + (dx * scale), centre_y + (dy * scale));
}
