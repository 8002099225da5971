#include "core/files/jpeg_reader.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"
#include "tests/support/jpeg.hpp"

namespace test::jpeg_reader_test {
namespace {

using cudafilters::DamagedJpeg;
using cudafilters::Jpeg;
using cudafilters::JpegReader;
using testing::AllOf;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Coding = JpegStyle::Coding;

Bytes small(const JpegStyle& style = {}) {
  return make_jpeg(70, 45, style);
}

/// With one byte changed, so far after a marker's start.
Bytes changed(Bytes jpeg, std::uint8_t marker, std::size_t offset, std::uint8_t value) {
  jpeg.at(find_marker(jpeg, marker) + offset) = value;
  return jpeg;
}

void expect_damaged(const Bytes& jpeg, const char* cause) {
  EXPECT_THAT([&] { JpegReader().read(jpeg); }, ThrowsMessage<DamagedJpeg>(HasSubstr(cause)));
}

void expect_refused(const Bytes& jpeg, const char* kind) {
  EXPECT_THAT([&] { JpegReader().read(jpeg); },
              ThrowsMessage<cudafilters::Error>(AllOf(HasSubstr(kind), HasSubstr("Try jpegdec"))));
}

TEST(JpegReader, LeavesAPlainPictureWhereItLies) {
  Bytes bytes = small();
  const std::size_t size = bytes.size();
  bytes.resize(size + 100);
  JpegReader reader;
  const Jpeg jpeg = reader.read(bytes);
  EXPECT_EQ(jpeg.format->name, "Y42B");
  EXPECT_EQ(jpeg.width, 70);
  EXPECT_EQ(jpeg.height, 45);
  EXPECT_EQ(jpeg.bytes.data(), bytes.data());
  EXPECT_EQ(jpeg.bytes.size(), size);
  EXPECT_TRUE(jpeg.in_one_scan);
  EXPECT_FALSE(jpeg.has_sequel);
  EXPECT_FALSE(reader.read(small({.coding = Coding::progressive})).in_one_scan);
  EXPECT_FALSE(reader.read(small({.coding = Coding::scan_each_component})).in_one_scan);
}

TEST(JpegReader, AddsTheTablesThatLibjpegWrites) {
  const Bytes whole = small();
  Bytes expected;
  for (std::size_t at = find_marker(whole, 0xc4); whole[at + 1] == 0xc4; at += whole[at + 3] + 2U) {
    expected.insert(expected.end(), &whole[at + 4], &whole[at + 2 + whole[at + 3]]);
  }
  JpegReader reader;
  const Jpeg jpeg = reader.read(without_huffman_tables(whole));
  EXPECT_THAT(jpeg.bytes.subspan(6, expected.size()), ElementsAreArray(expected));
  EXPECT_EQ(decode_jpeg(jpeg.bytes), decode_jpeg(whole));
}

TEST(JpegReader, ClearsTheFactorsOfALoneComponent) {
  const Bytes gray = small({.factors = {{2, 2}}, .restart_interval = 2});
  for (const Bytes& bytes : {gray, without_huffman_tables(gray)}) {
    JpegReader reader;
    const Jpeg jpeg = reader.read(bytes);
    const Bytes mended(jpeg.bytes.begin(), jpeg.bytes.end());
    EXPECT_EQ(mended.at(find_marker(mended, 0xc0) + 11), 0x11);
    EXPECT_EQ(decode_jpeg(mended), decode_jpeg(gray));
  }
}

TEST(JpegReader, CountsRestartMarkers) {
  for (const int interval : {1, 2, 5, 29, 30, 31}) {  // It has 30 units.
    EXPECT_NO_THROW(JpegReader().read(small({.restart_interval = interval}))) << interval;
  }
  Bytes jpeg = small({.restart_interval = 5});
  expect_damaged(changed(jpeg, 0xd2, 1, 0), "has 4 restart markers, and needs 5");
  jpeg.insert(jpeg.end() - 2, {0xff, 0xd5});
  EXPECT_NO_THROW(JpegReader().read(jpeg));
  jpeg.insert(jpeg.end() - 2, {0xff, 0xd6});
  expect_damaged(jpeg, "has 7 restart markers");
}

TEST(JpegReader, NamesTheDamage) {
  const Bytes jpeg = small();
  expect_damaged({}, "does not start");
  expect_damaged({jpeg.begin(), jpeg.end() - 1}, "is cut");
  expect_damaged({0xff, 0xd8, 0xff, 0xd9}, "no picture");
  expect_damaged(changed(jpeg, 0xc4, 1, 0xc0), "out of place");
  expect_damaged(changed(jpeg, 0xc0, 9, 2), "wrong length");
  expect_damaged(changed(jpeg, 0xc0, 11, 0x20), "impossible sampling");
  expect_damaged(changed(jpeg, 0xc0, 6, 0), "no size");
}

TEST(JpegReader, NamesTheKindsThatItRefuses) {
  expect_refused(small({.factors = {{4, 1}, {}, {}}}), "the sampling 4x1, 1x1, 1x1");
  expect_refused(small({.factors = {{1, 2}, {}, {}}}), "the sampling 1x2, 1x1, 1x1");
  expect_refused(small({.factors = {{2, 2}, {2, 1}, {}}}), "the sampling 2x2, 2x1, 1x1");
  expect_refused(small({.factors = {{}, {}, {}, {}}}), "in CMYK");
  expect_refused(small({.coding = Coding::arithmetic}), "arithmetic");
  expect_refused(changed(small(), 0xc0, 4, 12), "of 12 bits");
  const Bytes rgb = small({.factors = {{}, {}, {}}, .rgb = true});
  expect_refused(rgb, "in RGB");
  expect_refused(changed(rgb, 0xee, 1, 0xe5), "in RGB");  // By its components' names alone.
  EXPECT_EQ(JpegReader().read(changed(rgb, 0xee, 15, 1)).format->name, "Y444");
}

/// Under a sanitizer this also shows that it reads nothing else.
TEST(JpegReader, GivesAWholePictureOrThrowsWhateverTheHeadersSay) {
  const Bytes whole = without_huffman_tables(small({.restart_interval = 3}));
  const int headers = static_cast<int>(find_marker(whole, 0xda)) + 14;
  Random random(1);
  int pictures = 0;
  int refusals = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Bytes bytes = whole;
    for (int change = 0; change < 3; ++change) {
      bytes[pick(random, 0, headers)] = pick_from(random, Bytes{0, 1, 2, 0x44, 0xc0, 0xda, 0xff});
    }
    try {
      JpegReader reader;
      const Jpeg jpeg = reader.read(bytes);
      ASSERT_TRUE(jpeg.width > 0 && jpeg.height > 0 && jpeg.bytes.back() == 0xd9);
      ++pictures;
    } catch (const std::runtime_error&) {
      ++refusals;
    }
  }
  EXPECT_GT(pictures, 500);
  EXPECT_GT(refusals, 500);
}

}  // namespace
}  // namespace test::jpeg_reader_test
