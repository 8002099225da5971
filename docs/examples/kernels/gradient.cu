// The picture of cudagradientsrc: red grows to the right, and green upwards.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float red = static_cast<float>(x) / static_cast<float>(in.width);
  const float green = static_cast<float>(in.height - 1 - y) / static_cast<float>(in.height);
  return make_float4(red, green, 0.2F, 1.0F);
}
