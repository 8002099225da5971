// Replaces green with the colour (v1, v2, v3), and makes it transparent if the format has alpha.
// v0 is how far green must lead red and blue (0.2 if not set).
__device__ float4 pixel(const Frame& in, int x, int y, const Params& p) {
  const float4 c = in(x, y);
  const float lead = c.y - fmaxf(c.x, c.z);
  const float threshold = p.v[0] > 0 ? p.v[0] : 0.2F;
  const float key = __saturatef((lead - threshold) * 10);  // A soft edge.
  const float keep = 1 - key;
  return make_float4((c.x * keep) + (p.v[1] * key), (c.y * keep) + (p.v[2] * key),
                     (c.z * keep) + (p.v[3] * key), c.w * keep);
}
