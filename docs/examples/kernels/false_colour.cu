// False colour, as for a thermal camera. The data is two or more colours of three bytes each, R, G
// and B, which are spread evenly from black to white. With no data the picture stays as it is.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const int last = static_cast<int>(p.data_size / 3) - 1;
  if (last < 1) {
    return in(x, y);
  }
  const auto colour = [&](int index) {
    const uint8_t* bytes = static_cast<const uint8_t*>(p.data) + (3 * index);
    return make_float4(bytes[0], bytes[1], bytes[2], 255) / 255;
  };
  const float place = clamp(luma(in(x, y)), 0, 1) * static_cast<float>(last);
  const int below = min(static_cast<int>(place), last - 1);
  return mix(colour(below), colour(below + 1), place - static_cast<float>(below));
}
