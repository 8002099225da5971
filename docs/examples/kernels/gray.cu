// Gray with BT.601 weights. Alpha is kept.
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float4 c = in(x, y);
  const float gray = (0.299F * c.x) + (0.587F * c.y) + (0.114F * c.z);
  return make_float4(gray, gray, gray, c.w);
}
