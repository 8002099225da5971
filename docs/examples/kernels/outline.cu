// A green line just inside each region of interest. v0 is its width in pixels (2 if not set).
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const int line = p.v[0] > 0 ? static_cast<int>(p.v[0]) : 2;
  for (int index = 0; index < p.region_count; ++index) {
    const auto box = p.regions[index];
    // How far inside its nearest edge the pixel is.
    const int depth =
        min(min(x - box.x, box.x + box.width - 1 - x), min(y - box.y, box.y + box.height - 1 - y));
    if (depth >= 0 && depth < line) {
      return make_float4(0, 1, 0, 1);
    }
  }
  return in(x, y);
}
