#include "core/files/jpeg_end.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace test::jpeg_end_test {
namespace {

using cudafilters::jpeg_end;
using Bytes = std::vector<std::uint8_t>;

Bytes join(std::initializer_list<Bytes> parts) {
  Bytes all;
  for (const Bytes& part : parts) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

Bytes segment(std::uint8_t marker, const Bytes& content) {
  const std::size_t length = content.size() + 2;
  return join(
      {{0xff, marker, static_cast<std::uint8_t>(length >> 8), static_cast<std::uint8_t>(length)},
       content});
}

const Bytes start{0xff, 0xd8};
const Bytes end{0xff, 0xd9};
// Its data holds a stuffed 0xff before 0xd9, and the first and last restart markers.
const Bytes scan =
    join({segment(0xda, {1, 1, 0, 0, 63, 0}), {7, 0xff, 0, 0xd9, 0xff, 0xd0, 9, 0xff, 0xd7, 3}});
const Bytes plain = join({start, segment(0xdb, Bytes(300, 1)), scan, end});
const Bytes with_thumbnail = join({start, segment(0xe1, plain), scan, end});

TEST(JpegEnd, IsJustPastTheEndMark) {
  EXPECT_EQ(jpeg_end(plain), plain.size());
  EXPECT_EQ(jpeg_end(join({plain, {0, 0, 0xff}})), plain.size());
  EXPECT_EQ(jpeg_end(join({plain, with_thumbnail})), plain.size());
}

TEST(JpegEnd, IsNotThatOfAThumbnail) {
  EXPECT_EQ(jpeg_end(with_thumbnail), with_thumbnail.size());
}

TEST(JpegEnd, LiesPastEveryScanAndAnyPadding) {
  const Bytes scans = join({start, scan, segment(0xc4, end), {0xff}, scan, {0xff, 0xff}, end});
  EXPECT_EQ(jpeg_end(scans), scans.size());
}

TEST(JpegEnd, IsNothingWhereverThePictureIsCut) {
  for (auto cut = with_thumbnail.begin(); cut != with_thumbnail.end(); ++cut) {
    // A copy, so that a sanitizer sees a read past the cut.
    EXPECT_FALSE(jpeg_end(Bytes(with_thumbnail.begin(), cut))) << cut - with_thumbnail.begin();
  }
}

TEST(JpegEnd, IsNotThatOfThePictureAfterACutOne) {
  EXPECT_FALSE(jpeg_end(join({start, scan, plain})));
}

TEST(JpegEnd, IsNothingWithoutAStartOrWithAnImpossibleLength) {
  EXPECT_FALSE(jpeg_end(join({scan, end})));
  EXPECT_FALSE(jpeg_end(join({start, {0xff, 0xe0, 0, 1}, scan, end})));
}

}  // namespace
}  // namespace test::jpeg_end_test
