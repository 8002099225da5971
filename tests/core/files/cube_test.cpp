#include "core/files/cube.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>

#include "tests/support/refusal.hpp"
#include "tests/support/saved_text.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::cube_test {
namespace {

using cudafilters::Cube;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using Colour = std::array<float, 3>;

/// The rows of a 2x2x2 table, of which row `n` is n, n + 0.5 and -n.
std::string lattice_rows() {
  return "0 0.5 0\n1 1.5 -1\n2 2.5 -2\n3 3.5 -3\n4 4.5 -4\n5 5.5 -5\n6 6.5 -6\n7 7.5 -7\n";
}

std::string adobe_file() {
  return "#Created by: an editor \xc2\xa9\nTITLE \"Look #2, LUT_3D_SIZE 9\"\n\n#Size\n"
         "LUT_3D_SIZE 2\n\nDOMAIN_MIN -1.0 0.0 0.25\nDOMAIN_MAX 1.0 2.0 3.0\n\n#Data\n" +
         lattice_rows();
}

std::string resolve_file() {
  return "TITLE \"Shaped\"\nLUT_1D_SIZE 3\nLUT_1D_INPUT_RANGE -0.5 8\nLUT_3D_SIZE 2\n"
         "LUT_3D_INPUT_RANGE 0.125 4\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n\n"
         "3 2 1\n  0.25 0.5 0.75\n# Between rows\n0 0 0\n" +
         lattice_rows();
}

Cube read(const std::string& text) {
  return Cube::from_text("look.cube", text);
}

void expect_lattice(const Cube::Table& table) {
  EXPECT_EQ(table.size, 2);
  ASSERT_EQ(table.entries.size(), 8U);
  float row = 0;
  for (const Colour& entry : table.entries) {
    EXPECT_THAT(entry, ElementsAre(row, row + 0.5F, -row));
    row += 1;
  }
}

void expect_range(const Cube::Table& table, float low, float high) {
  EXPECT_THAT(table.low, ElementsAre(low, low, low));
  EXPECT_THAT(table.high, ElementsAre(high, high, high));
}

void expect_refused(const std::string& text, int line, const std::string& cause) {
  for (const std::string& copy : saved_copies(text)) {
    const std::string message = refusal_of([&] { read(copy); });
    EXPECT_THAT(message, HasSubstr("look.cube: line " + std::to_string(line) + ": ")) << copy;
    EXPECT_THAT(message, HasSubstr(cause)) << copy;
  }
}

TEST(Cube, ReadsAdobesFormatHoweverItIsSaved) {
  for (const std::string& copy : saved_copies(adobe_file())) {
    const Cube cube = read(copy);
    EXPECT_EQ(cube.curves.size, 0);
    EXPECT_FALSE(cube.takes_video_range || cube.gives_video_range);
    expect_lattice(cube.lattice);
    EXPECT_THAT(cube.lattice.low, ElementsAre(-1, 0, 0.25));
    EXPECT_THAT(cube.lattice.high, ElementsAre(1, 2, 3));
  }
}

TEST(Cube, ReadsResolvesShaperHoweverItIsSaved) {
  for (const std::string& copy : saved_copies(resolve_file())) {
    const Cube cube = read(copy);
    EXPECT_EQ(cube.curves.size, 3);
    EXPECT_TRUE(cube.takes_video_range && cube.gives_video_range);
    EXPECT_THAT(cube.curves.entries,
                ElementsAre(Colour{3, 2, 1}, Colour{0.25, 0.5, 0.75}, Colour{0, 0, 0}));
    expect_range(cube.curves, -0.5, 8);
    expect_lattice(cube.lattice);
    expect_range(cube.lattice, 0.125, 4);
  }
}

TEST(Cube, ReadsEveryWayOfWritingANumber) {
  const Cube cube = read("lut_1d_size +2\n+1. .5 -2.5E-1\n1e+2 1e-60 007\n");
  EXPECT_THAT(cube.curves.entries, ElementsAre(Colour{1, 0.5, -0.25}, Colour{100, 0, 7}));
  expect_range(cube.curves, 0, 1);
  EXPECT_EQ(cube.lattice.size, 0);
}

TEST(Cube, GivesALoneTableEitherRangeButPrefersItsOwn) {
  const std::string curves = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n";
  const std::string lattice = "LUT_3D_SIZE 2\n" + lattice_rows();
  const std::string both = "LUT_1D_INPUT_RANGE 1 2\nLUT_3D_INPUT_RANGE 3 4\n";
  expect_range(read("LUT_3D_INPUT_RANGE 3 4\n" + curves).curves, 3, 4);
  expect_range(read("LUT_1D_INPUT_RANGE 1 2\n" + lattice).lattice, 1, 2);
  expect_range(read(both + curves).curves, 1, 2);
  expect_range(read(both + lattice).lattice, 3, 4);
  expect_range(read("DOMAIN_MIN 3 3 3\nDOMAIN_MAX 4 4 4\n" + both + lattice).lattice, 3, 4);
}

TEST(Cube, GivesTheDomainToTheShaper) {
  const Cube cube =
      read("DOMAIN_MAX 4 4 4\nLUT_3D_SIZE 2\nLUT_1D_SIZE 2\n0 0 0\n1 1 1\n" + lattice_rows());
  expect_range(cube.curves, 0, 4);
  expect_range(cube.lattice, 0, 1);
  expect_lattice(cube.lattice);
}

TEST(Cube, NamesTheLineOfABadKeyword) {
  expect_refused("\n# Note\nLUT_2D_SIZE 4\n", 3, "\"LUT_2D_SIZE\" is neither");
  expect_refused("LUT_3D_SIZE 2\nLUT_3D_SIZE 2\n", 2, "twice");
  expect_refused("DOMAIN_MIN 0 0 0\nDOMAIN_MIN 0 0 0\n", 2, "twice");
  expect_refused("LUT_1D_SIZE 2\n0 0 0\nDOMAIN_MAX 2 2 2\n", 3, "before the rows");
  expect_refused("DOMAIN_MAX 2 2\n", 1, "needs 3 numbers, and has 2");
  expect_refused("LUT_3D_INPUT_RANGE 0 1 2\n", 1, "needs 2 numbers, and has more");
  for (const std::string size : {"", "1", "130", "-2", "2.5", "2 2", "two", "99999999999"}) {
    expect_refused("LUT_3D_SIZE " + size + "\n", 1, "from 2 to 129");
  }
  expect_refused("LUT_1D_SIZE 65537\n", 1, "from 2 to 65536, not \"65537\"");
}

TEST(Cube, NamesTheLineOfABadDomain) {
  const std::string table = "LUT_3D_SIZE 2\n" + lattice_rows();
  expect_refused("DOMAIN_MIN 0 1 0\n" + table, 1, "less than");
  expect_refused("DOMAIN_MIN 0 0 3\nDOMAIN_MAX 1 1 2\n" + table, 2, "less than");
  expect_refused("\nLUT_3D_INPUT_RANGE 1 1.00000000001\n" + table, 2, "less than");
  expect_refused("LUT_3D_INPUT_RANGE -3e38 3e38\n" + table, 1, "too wide");
  expect_refused("LUT_3D_INPUT_RANGE 0 1e-44\n" + table, 1, "too narrow");
  expect_refused("LUT_3D_INPUT_RANGE 0 2\nDOMAIN_MAX 1 1 1\n" + table, 2, "range on line 1");
}

TEST(Cube, NamesTheLineOfABadRow) {
  const std::string start = "LUT_1D_SIZE 2\n0 0 0\n";
  expect_refused("\n0 0 0\n", 2, "before LUT_3D_SIZE");
  expect_refused(start, 2, "after 1 of its 2 rows");
  expect_refused(start + "1 1 1\n\n2 2 2\n", 5, "more than the 2 rows");
  expect_refused(start + "1 1\n", 3, "needs 3 numbers, and has 2");
  expect_refused(start + "1 1 1 1\n", 3, "needs 3 numbers, and has more");
  for (const std::string word : {"nan", "inf", "-inf", "1e39", "0,5", "0x1", "+-1", "1e", "-"}) {
    expect_refused(start + "1 " + word + " 1\n", 3, '"' + word + "\" is not a finite number");
    expect_refused(start + word + " 1 1\n", 3, "finite number");
  }
  expect_refused(start + "1 0,5 1\n", 3, "use a point");
  expect_refused(start + repeated("\xff", 999) + "\n", 3, repeated("?", 40) + "...\" is neither");
}

TEST(Cube, TakesTheLargestSizes) {
  const Cube cube = read("LUT_1D_SIZE 65536\n" + repeated("0 0 0\n", 65535) + "1 2 3\n");
  EXPECT_EQ(cube.curves.entries.size(), 65536U);
  EXPECT_THAT(cube.curves.entries.back(), ElementsAre(1, 2, 3));
  expect_refused("LUT_3D_SIZE 129\n0 0 0\n", 2, "after 1 of its 2146689 rows");
}

TEST(Cube, NamesWhatIsWrongWithAFile) {
  const ScratchDirectory files;
  const auto expect_file_refused = [](const std::string& path, const std::string& cause) {
    EXPECT_EQ(refusal_of([&] { Cube::from_file(path); }),
              "Cannot use the colour table in " + path + ": " + cause);
  };
  expect_lattice(Cube::from_file(files.write("good.cube", adobe_file())).lattice);
  expect_file_refused(files.path("missing.cube"), "No such file or directory");
  EXPECT_EQ(refusal_of([] { Cube::from_file(""); }),
            "Cannot use an empty location: it must be the path of a file");
  expect_file_refused(files.path(), "it is not a regular file");
  ASSERT_EQ(mkfifo(files.path("pipe.cube").c_str(), 0600), 0);
  expect_file_refused(files.path("pipe.cube"), "it is not a regular file");
  expect_file_refused(files.write("empty.cube", ""), "it has no LUT_3D_SIZE or LUT_1D_SIZE");
  std::filesystem::resize_file(files.write("large.cube", ""), (128 << 20) + 1);
  expect_file_refused(files.path("large.cube"), "it is larger than 128 MiB");
  EXPECT_THAT(refusal_of([] { read(std::string("L\0U\0T\0", 6)); }), EndsWith("UTF-8 text"));
}

void expect_sound(const Cube::Table& table, int rows) {
  EXPECT_EQ(std::ssize(table.entries), rows);
  for (std::size_t channel = 0; channel < 3; ++channel) {
    EXPECT_LT(table.low[channel], table.high[channel]);
    EXPECT_TRUE(std::isfinite(table.high[channel] - table.low[channel]));
    for (const Colour& entry : table.entries) {
      EXPECT_TRUE(std::isfinite(entry[channel]));
    }
  }
}

TEST(Cube, LoadsOrRefusesEveryMutant) {
  const std::vector<std::string> words{
      "nan", "e38", "e-45", "-", "#", "\n", "\r", " ", "0", "\nLUT_1D_SIZE 2\n", "\n1 1 1\n"};
  std::mt19937 random(1);
  int loaded = 0;
  for (int round = 0; round < 4000; ++round) {
    const std::string text = mutated(round % 2 == 0 ? adobe_file() : resolve_file(), words, random);
    SCOPED_TRACE(text);
    const std::string message = refusal_of([&] {
      const Cube cube = read(text);
      EXPECT_GE(cube.curves.size + cube.lattice.size, 2);
      expect_sound(cube.curves, cube.curves.size);
      expect_sound(cube.lattice, cube.lattice.size * cube.lattice.size * cube.lattice.size);
    });
    if (message.empty()) {
      ++loaded;
    } else {
      EXPECT_THAT(message, StartsWith("Cannot use the colour table in look.cube: "));
    }
  }
  EXPECT_GT(loaded, 200);
  EXPECT_LT(loaded, 2000);
}

}  // namespace
}  // namespace test::cube_test
