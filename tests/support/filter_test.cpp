#include "tests/support/filter_test.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <thread>

namespace test {
namespace {

void repeat_until(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!done() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::yield();
  }
}

}  // namespace

std::string Stream::caps() const {
  std::string text = spec.caps();
  if (matrix != GST_VIDEO_COLOR_MATRIX_UNKNOWN) {
    text = Spec{spec.format, spec.width, spec.height}.caps() + ",colorimetry=(string)" +
           (spec.is_limited() ? "2:" : "1:") + std::to_string(matrix) + ":0:0";
  }
  return text + (site.empty() ? "" : ",chroma-site=" + site) +
         (interlaced ? ",interlace-mode=interleaved" : "");
}

reference::Colour Stream::colour() const {
  const bool tall = spec.height > 576;
  // A Spec that states its range states BT.601 with it.
  const GstVideoColorMatrix usual = tall && spec.levels == Levels::usual
                                        ? GST_VIDEO_COLOR_MATRIX_BT709
                                        : GST_VIDEO_COLOR_MATRIX_BT601;
  reference::Colour colour;
  gst_video_color_matrix_get_Kr_Kb(matrix == GST_VIDEO_COLOR_MATRIX_UNKNOWN ? usual : matrix,
                                   &colour.red_share, &colour.blue_share);
  colour.cosited_x = site.empty() ? tall : site != "jpeg";
  colour.cosited_y = site == "dv";
  return colour;
}

std::vector<std::string> filter_formats() {
  return template_formats("cudainvert");
}

bool is_flat(const Component& component) {
  return std::ranges::min(component.words) == std::ranges::max(component.words);
}

Image FilterTest::noise(const Spec& spec) {
  Image image = Image::noise(spec, random_);
  for (int index = 0; spec.depth() % 8 != 0 && index < spec.components(); ++index) {
    for (int y = 0; y < image.components[index].height; ++y) {
      for (int x = 0; x < image.components[index].width; ++x) {
        image.set_value(index, x, y, image.value(index, x, y));
      }
    }
  }
  return image;
}

Image FilterTest::flat(const Spec& spec) {
  Image image = noise(spec);
  for (Component& component : image.components) {
    const int word = component.words[0];
    std::ranges::fill(component.words, word);
  }
  return image;
}

double FilterTest::any_number(double low, double high) {
  const auto thousandths = [](double number) {
    return static_cast<int>(std::lround(1000 * number));
  };
  return pick(random_, thousandths(low), thousandths(high)) / 1000.0;
}

Stream FilterTest::any_stream(const std::string& format, int width, int height) {
  Stream stream{{format, width, height}};
  stream.spec.levels = pick_from(random_, std::array{Levels::usual, Levels::full, Levels::limited});
  if (stream.spec.is_yuv()) {
    stream.matrix =
        pick_from(random_, std::array{GST_VIDEO_COLOR_MATRIX_UNKNOWN, GST_VIDEO_COLOR_MATRIX_BT709,
                                      GST_VIDEO_COLOR_MATRIX_BT2020});
    stream.site = pick_from(random_, std::array{"", "jpeg", "mpeg2", "dv"});
  }
  return stream;
}

Stream FilterTest::any_stream() {
  static const std::vector<std::string> formats = filter_formats();
  const auto [widest, tallest] = pick_from(
      random_, std::array<std::array<int, 2>, 4>{{{4, 4}, {80, 70}, {700, 10}, {10, 700}}});
  const int width = pick(random_, 1, widest);
  const int height = pick(random_, 1, tallest);
  return any_stream(pick_from(random_, formats), width, height);
}

Image FilterTest::filter(const std::string& line, const Stream& stream, const Image& in,
                         const Decorate& decorate) {
  SCOPED_TRACE(stream.caps() + " ! " + line);
  const auto pass = [&](const Harness& harness, const Buffer& buffer) {
    if (decorate) {
      decorate(buffer.get());
    }
    harness.set_input(stream.caps());
    return harness.pass(Buffer(gst_buffer_ref(buffer.get())));
  };
  const Harness ours(with_backend(line + " n-threads=4"));
  const Buffer given = pick(random_, 0, 1) == 0
                           ? make_buffer(in)
                           : make_buffer(in, Layout::padded(in.spec, random_, 1));
  const Buffer out = pass(ours, given);
  Image picture = read_buffer(out.get(), in.spec);

  EXPECT_TRUE(gst_caps_is_equal(ours.output_caps().get(), parse_caps(stream.caps()).get()));
  EXPECT_EQ(difference(read_buffer(given.get(), in.spec), in), "");
  if (gst_buffer_peek_memory(out.get(), 0) != gst_buffer_peek_memory(given.get(), 0)) {
    const Mapped mapped(out.get(), GST_MAP_READ);
    EXPECT_EQ(damage_outside(in.spec, mapped.bytes(), layout_of(out.get(), in.spec), 0), "");
  }
  const Harness plain(on_backend(line + " n-threads=1", "cpu"));
  EXPECT_EQ(difference(picture, read_buffer(pass(plain, make_buffer(in)).get(), in.spec)), "");
  return picture;
}

std::string FilterTest::start_error(const std::string& line, const std::string& caps,
                                    Buffer frame) {
  std::optional<Harness> harness;
  try {
    harness.emplace(with_backend(line));
  } catch (const std::runtime_error& refusal) {
    return refusal.what();
  }
  harness->set_input(caps);
  EXPECT_NE(harness->push(std::move(frame)), GST_FLOW_OK) << line;
  EXPECT_EQ(gst_harness_buffers_received(harness->get()), 0U) << line;
  return harness->error_text();
}

std::string FilterTest::start_error(const std::string& line, const Stream& stream) {
  return start_error(line, stream.caps(), make_buffer(Image(stream.spec)));
}

bool passes_through(const Harness& harness, const Spec& spec) {
  harness.set_input(spec);
  const Buffer in = make_buffer(Image(spec));
  return harness.pass(Buffer(gst_buffer_ref(in.get()))).get() == in.get();
}

Image pass_at_second(const Harness& harness, const Image& in, int second) {
  Buffer buffer = make_buffer(in);
  GST_BUFFER_PTS(buffer.get()) = second * GST_SECOND;
  return harness.read(harness.pass(std::move(buffer)));
}

Image pass_until_change(const Harness& harness, const Image& in, const Image& old) {
  const std::size_t warnings = harness.warnings().size();
  Image out = old;
  repeat_until([&] {
    out = harness.pass(in);
    return out.components != old.components || harness.warnings().size() > warnings;
  });
  return out;
}

std::string pass_until_warning(const Harness& harness, const Image& in, const Image& old) {
  std::string change;
  repeat_until([&] {
    const bool warned = !harness.warnings().empty();
    change = difference(harness.pass(in), old);
    return warned || !change.empty();
  });
  EXPECT_EQ(change, "");
  EXPECT_EQ(harness.error_text(), "");
  return harness.warnings().empty() ? "" : harness.warnings()[0].text;
}

}  // namespace test
