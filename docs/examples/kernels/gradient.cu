// The picture of cudagradientsrc: red grows to the right, and green upwards.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  // Rounded down to 8 bits, as that element does.
  const auto level = [](int place, int size) {
    return floorf(255.99F * (static_cast<float>(place) / static_cast<float>(size))) / 255;
  };
  return make_float4(level(x, p.width), level(p.height - 1 - y, p.height), 0.2F, 1.0F);
}
