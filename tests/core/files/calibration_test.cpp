#include "core/files/calibration.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cmath>
#include <filesystem>

#include "tests/core/files/calibration_samples.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test::calibration_test {
namespace {

using testing::StartsWith;

TEST(Calibration, ReadsRosFiles) {
  Calibration expected = rectified();
  expect_read(kRos, 0, expected);
  expect_read(replaced(kRos, "plumb_bob", "\"rational_polynomial\""), 0, expected);
  expect_read(replaced(kRos, "distortion_model: plumb_bob", ""), 0, expected);
  expected.model = LensModel::fisheye;
  expected.distortion[4] = 0;
  expect_read(replaced(replaced(kRos, "plumb_bob", "equidistant"), "0.5]", "0]"), 0, expected);
}

TEST(Calibration, UsesAllCoefficientsWhateverTheModelIsCalled) {
  const auto coefficients = [](const std::string& list) {
    return read(replaced(kRos, kRosCoefficients, list)).distortion;
  };
  using Coefficients = std::array<double, 12>;
  EXPECT_EQ(coefficients(""), Coefficients{});
  EXPECT_EQ(coefficients("1, 2"), (Coefficients{1, 2}));
  EXPECT_EQ(coefficients("1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0, -0.0, 0"),
            (Coefficients{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
}

TEST(Calibration, TakesRosZerosAsUnstated) {
  const std::string text =
      "image_width: 0\nimage_height: 0\ncamera_matrix: {data: [500, 0, 320.5, 0, 510, 240.25, 0, "
      "0, 1]}\ndistortion_coefficients: {data: []}\nrectification_matrix: {data: [" +
      repeated("0,", 9) + "]}\nprojection_matrix: {data: [" + repeated("0,", 12) + "]}\n---\n";
  expect_read(text, 0, plain(LensModel::brown, kCamera, {}, 0, 0));
}

TEST(Calibration, ReadsOpenCvFiles) {
  Calibration expected = plain(LensModel::brown, kCamera, {-0.25, 0.125, 0, 0.5});
  expect_read(kOpenCv, 0, expected);
  expect_read(replaced(kOpenCv, "%YAML:1.0", "%YAML 1.2"), 0, expected);
  expect_read(replaced(kOpenCv, "---\n", ""), 0, expected);
  expect_read("# Front camera\n\n" + std::string(kOpenCv), 0, expected);
  expected.model = LensModel::fisheye;
  expect_read(replaced(kOpenCv, "fisheye_model: 0", "fisheye_model: 1"), 0, expected);
}

TEST(Calibration, ReadsTheKeysOfOpenCvsInteractiveTool) {
  expect_read(
      "cameraResolution: [ 640, 480 ]\ncameraMatrix: [[500, 0, 320.5], [0, 510, 240.25], [0, 0, "
      "1]]\ndist_coeffs: [[0.5, 0.25]]\n",
      0, plain(LensModel::brown, kCamera, {0.5, 0.25}));
}

TEST(Calibration, ReadsAStereoPair) {
  expect_read(kStereo, 0, plain(LensModel::brown, kCamera, {0.25}, 0, 0));
  expect_read(kStereo, 1, plain(LensModel::brown, kSecondCamera, {0, -0.5}, 0, 0));
}

TEST(Calibration, ReadsACamchain) {
  expect_read(kKalibr, 0, plain(LensModel::brown, kCamera, {-0.25, 0.125, 0.001, 0.5}));
  expect_read(kKalibr, 1, plain(LensModel::fisheye, kSecondCamera, {0.1, 0.2, 0.3, 0.4}));
}

TEST(Calibration, LinesUpATabWithFourSpaces) {
  const std::string text = replaced(replaced(kRos, "\n  ", "\n    "), "    cols", "\tcols");
  EXPECT_EQ(read(text).camera, kCamera);
}

TEST(Calibration, UsesACamchainsRectificationAndProjection) {
  const std::string text =
      replaced(replaced(kKalibr, "0.001, 0.5]", "0.001, -0.002, 0.5]"), "  rostopic: /left/image\n",
               "  rectification_matrix:\n  - [0.8, -0.6, 0]\n  - [0.6, 0.8, 0]\n  - [0, 0, 1]\n"
               "  projection_matrix: [[600, 0, 300, -45], [0, 610, 200, 0], [0, 0, 1, 0]]\n");
  expect_read(text, 0, rectified());
  expect_read(text, 1, plain(LensModel::fisheye, kSecondCamera, {0.1, 0.2, 0.3, 0.4}));
}

TEST(Calibration, KnowsAModelByEachOfItsNames) {
  const auto model = [](const std::string& line, LensModel property) {
    return read(replaced(kOpenCv, "fisheye_model: 0", line)).with_default_model(property).model;
  };
  for (const std::string line :
       {"camera_model: fisheye", "camera_model: equidistant", "distortion_model: KANNALA_BRANDT",
        "distortion_model: opencv_fisheye", "camera_model: pinhole\ndistortion_model: equi",
        "distortion_model: ''\ncamera_model: Fisheye", "model: fisheye", "is_fisheye: true",
        "distortion_type: equidistant"}) {
    EXPECT_EQ(model(line, LensModel::brown), LensModel::fisheye) << line;
  }
  for (const std::string line :
       {"fisheye_model: 0", "camera_model: plumb_bob", "camera_model: pinhole",
        "distortion_model: radial-tangential", "fisheye: false"}) {
    EXPECT_EQ(model(line, LensModel::fisheye), LensModel::brown) << line;
  }
  for (const std::string line :
       {"", "distortion_model: ''", "camera_model: C920", "model: IMX219"}) {
    EXPECT_EQ(model(line, LensModel::brown), LensModel::brown) << line;
    EXPECT_EQ(model(line, LensModel::fisheye), LensModel::fisheye) << line;
  }
  expect_read(replaced(kRos, "distortion_model: plumb_bob", "camera_type: fisheye"), 0,
              rectified());
  expect_refused(replaced(kOpenCv, "fisheye_model: 0", "camera_model: mei"), 7, "\"mei\" is not");
}

TEST(Calibration, CropsAndBinsAsRosDoes) {
  const std::string window =
      "binning_x: 2\nbinning_y: 4\nroi:\n  x_offset: 100\n  y_offset: 40\n  height: 300\n  width: "
      "401\n";
  Calibration expected = rectified();
  expected.camera = {{{250, 0, 110.25}, {0, 127.5, 50.0625}, {0, 0, 1}}};
  expected.new_camera = {{{300, 0, 100}, {0, 152.5, 40}, {0, 0, 1}}};
  expected.width = 200;
  expected.height = 75;
  const std::string echo = kEcho;
  expect_read(kRos + window, 0, expected);
  expect_read(echo.substr(0, echo.find("binning_x")) + window, 0, expected);
  for (const std::string& text :
       {kOpenCv + window, kStereo + window,
        replaced(kKalibr, "cam1:", "  " + replaced(window, "\n", "\n  ") + "\ncam1:"),
        replaced(kXml, "<nothing/>",
                 "<binning_x>2</binning_x><binning_y>4</binning_y><roi><x_offset>100</x_offset>"
                 "<y_offset>40</y_offset><width>401</width><height>300</height></roi>")}) {
    EXPECT_EQ(read(text).camera, expected.camera) << text;
    EXPECT_EQ(read(text).width, 200) << text;
  }
  const Calibration binned = read(replaced(kEcho, "binning_x: 0", "binning_x: 2"));
  EXPECT_THAT((std::array{binned.width, binned.height}), testing::ElementsAre(320, 480));
  expect_refused(replaced(kEcho, "x_offset: 0", "x_offset: -1"), 16, "x_offset must be a whole");
  expect_refused(replaced(kEcho, "x_offset: 0", "x_offset: 640"), 15, "roi starts outside");
  expect_refused(replaced(kEcho, "binning_y: 0", "binning_y: 481"), 14, "binning_y is more than");
}

TEST(Calibration, LeavesOtherMeaningsOfAKeyAlone) {
  const std::string others = "roi: [5, 5, 600, 400]\nR: [0, 1, 0]\nP: 3\nk1: 0.5\n";
  expect_read(kRos + others, 0, rectified());
  const auto width_beside = [](const std::string& sides) { return read(kStereo + sides).width; };
  EXPECT_EQ(width_beside("width: 640\nheight: 480\n"), 640);
  EXPECT_EQ(width_beside("width: 8\nheight: 6\n"), 0) << "A chessboard's";
}

TEST(Calibration, RefusesDecimalCommas) {
  for (const std::string distortion : {"-0,28,0,07", "0,28, 0,07", "0,1,-00.5", "-0,3,0,1"}) {
    EXPECT_THAT(refusal_of([&] { Calibration::from_lists("9,9,5,5", distortion, {}); }),
                testing::ContainsRegex("distortion property: .*use a point"));
  }
  EXPECT_THAT(refusal_of([] { Calibration::from_lists("900,05,640,360", "", {}); }),
              testing::ContainsRegex("intrinsics property: \"900,05\".*use a point"));
  EXPECT_THAT(Calibration::from_lists("9,9,0,0", "-0,0,10,0e0,1e-05,-0,0.5", {}).distortion,
              testing::ElementsAre(0, 0, 10, 0, 1e-5, 0, 0.5, 0, 0, 0, 0, 0));
  expect_refused(replaced(kRos, kRosCoefficients, "0,25, 0,07, 0"), 14, "use a point");
  expect_refused(replaced(kIni, "0.125", "0,125"), 20, "use a point");
  expect_refused(replaced(kXml, "510.", "510,5"), 14, "use a point");
}

TEST(Calibration, SaysWhatIsMissing) {
  EXPECT_THAT(refusal(kRos, 1), HasSubstr("no camera 1, only camera 0"));
  EXPECT_THAT(refusal(kStereo, 2), HasSubstr("no camera 2: a stereo pair"));
  EXPECT_THAT(refusal(kStereo, -1), HasSubstr("no camera -1"));
  EXPECT_THAT(refusal(kKalibr, 2), HasSubstr("no camera 2: the camchain has no cam2"));
  EXPECT_THAT(refusal(replaced(kStereo, "D2", "E"), 1), HasSubstr("it has no D2"));
  EXPECT_THAT(refusal(replaced(kRos, "image_height", "h")), HasSubstr("no image_height"));
  EXPECT_THAT(refusal(replaced(kRos, "_coefficients", "")), HasSubstr("no distortion_coeff"));
  expect_refused(replaced(kKalibr, "intrinsics", "k"), 1, "cam0 has no intrinsics");
  for (const std::string text : {"", "# Nothing\n", "%YAML:1.0\n---\n", "a: 1\n"}) {
    EXPECT_THAT(refusal(text), HasSubstr("lens.yaml: it has no camera_matrix"));
  }
}

TEST(Calibration, RefusesOtherModelsByName) {
  expect_refused(replaced(kRos, "plumb_bob", "double_sphere"), 10, "\"double_sphere\" is not");
  expect_refused(replaced(kKalibr, "radtan", "fov"), 5, "distortion_model \"fov\" is not");
  expect_refused(replaced(kKalibr, "pinhole", "omni"), 2, "camera_model \"omni\" is not");
  expect_refused(replaced(kOpenCv, "fisheye_model: 0", "xi: 1.5"), 7, "omnidirectional");
  expect_refused(replaced(kOpenCv, "model: 0", "model: 2"), 7, "must be 0 or 1");
  expect_refused(replaced(kRos, kRosCoefficients, repeated("0, ", 12) + "0.1, 0"), 11, "tilt");
  expect_refused(replaced(kRos, kRosCoefficients, repeated("0, ", 13) + "0.1"), 11, "tilt");
  expect_refused(replaced(kRos, kRosCoefficients, repeated("1, ", 15)), 11, "15 coefficients");
  expect_refused(replaced(kRos, "plumb_bob", "equidistant"), 11, "a fisheye has 4");
}

TEST(Calibration, NamesTheLineOfABadValue) {
  expect_refused("\ncamera_matrix:\n  data: [" + repeated("0, ", 9) + "]\ndistortion_model: ''\n",
                 2, "not calibrated");
  for (const std::string word : {".nan", "nan", "inf", "1e999", "ten", "1.5.2"}) {
    expect_refused(replaced(kRos, "240.25", word), 8, '"' + word + "\" in camera_matrix is not");
  }
  expect_refused(replaced(kOpenCv, "510.", ".Inf"), 15, "not a finite number");
  expect_refused(replaced(kRos, "240.25", "240,25"), 4, "9 numbers (3 rows of 3), and has 10");
  expect_refused(replaced(kRos, "500.", "-500."), 4, "positive focal lengths");
  expect_refused(replaced(kRos, "600, 0", "0, 0"), 19, "positive focal lengths");
  expect_refused(replaced(kRos, "-45, ", ""), 19, "needs 12 numbers");
  expect_refused(replaced(kRos, "0.6, 0.8", "-0.08, 0.06"), 15, "cannot be inverted");
  expect_refused("camera_matrix: [500, 0, 0, 0, 510, 0, 320, 240, 1]\n", 1, "(0, 0, 1)");
  expect_refused("camera_matrix: 5\n", 1, "must be a list");
  expect_refused("camera_matrix: [" + repeated("1, ", 257) + "]\n", 1, "more than 256");
  expect_refused(replaced(kRos, "480", "-480"), 2, "image_height must be a whole number");
  expect_refused(replaced(kRos, "640", "1e10"), 1, "image_width must be a whole number");
  expect_refused(replaced(kRos, "640", "0"), 1, "one side of 0");
  expect_refused(replaced(kKalibr, "640, 480", "640"), 7, "the width and the height");
  expect_refused(replaced(kKalibr, "500, ", ""), 6, "needs 4 numbers");
  expect_refused(std::string(kRos) + "IMAGE_WIDTH: 320\n", 23, "given twice");
}

TEST(Calibration, NamesTheLineOfBadYaml) {
  expect_refused(replaced(kRos, "front", "a: b"), 3, "not valid YAML");
  expect_refused(replaced(kOpenCv, "dt: d", "dt: @"), 13, "not valid YAML");
  expect_refused("a: 1\nb: [1,\n  2\n", 3, "from line 2");
  expect_refused("\n- 1\n", 2, "keys with values");
  expect_refused("Some words\n", 1, "keys with values");
  expect_refused("a: 1\nb: *c\n", 2, "alias \"c\"");
}

TEST(Calibration, RefusesEndlessNesting) {
  for (const std::string opening : {"[", "{a: ", "- ", "? "}) {
    EXPECT_THAT(refusal("a:\n " + repeated(opening, 20'000)), HasSubstr("line 2: it nests"));
  }
  EXPECT_EQ(refusal(kRos + ("deep: " + repeated("[", 31) + repeated("]", 31))), "");
}

TEST(Calibration, RefusesEndlessAliases) {
  expect_refused("a: &a [1, *a]\n", 1, "ends before it");
  std::string doubling = "a0: &a0 [1, 1]\n";
  std::string anchors = "a:\n";
  for (int level = 1; level < 100; ++level) {
    doubling += replaced(replaced("N: &N [*P, *P]\n", "N", "a" + std::to_string(level)), "P",
                         "a" + std::to_string(level - 1));
  }
  EXPECT_THAT(refusal(doubling + kRos), HasSubstr("aliases repeat more than 16 MiB"));
  for (int count = 0; count <= 10'000; ++count) {
    anchors += "- &" + std::to_string(count) + "\n";
  }
  EXPECT_THAT(refusal(anchors), HasSubstr("line 10002: it has more than 10000 anchors"));
}

TEST(Calibration, NamesWhatIsWrongWithAFile) {
  const ScratchDirectory files;
  const auto expect_file_refused = [](const std::string& path, const std::string& cause) {
    EXPECT_EQ(refusal_of([&] { Calibration::from_file(path, 0); }),
              "Cannot use the calibration in " + path + ": " + cause);
  };
  EXPECT_EQ(Calibration::from_file(files.write("good.yaml", kKalibr), 1).camera, kSecondCamera);
  expect_file_refused(files.path("missing.yaml"), "No such file or directory");
  expect_file_refused(files.path(), "it is not a regular file");
  ASSERT_EQ(mkfifo(files.path("pipe.yaml").c_str(), 0600), 0);
  expect_file_refused(files.path("pipe.yaml"), "it is not a regular file");
  const std::string large = files.write("large.yaml", "");
  std::filesystem::resize_file(large, 16 << 20);
  expect_file_refused(large, "it has NUL bytes; save it as UTF-8 text");
  std::filesystem::resize_file(large, (16 << 20) + 1);
  expect_file_refused(large, "it is larger than 16 MiB");
}

TEST(Calibration, ReadsLists) {
  expect_same(Calibration::from_lists("500,510,320.5,240.25", "", LensModel::brown),
              plain(LensModel::brown, kCamera, {}, 0, 0));
  expect_same(Calibration::from_lists(" 6e2, +610,\t300 ,200.", "-.5,0,0,1,0", LensModel::fisheye),
              plain(LensModel::fisheye, kSecondCamera, {-0.5, 0, 0, 1}, 0, 0));
}

TEST(Calibration, NamesThePropertyOfABadList) {
  const auto refusal_of_lists = [](const std::string& intrinsics, const std::string& distortion) {
    return refusal_of([&] { Calibration::from_lists(intrinsics, distortion, LensModel::brown); });
  };
  for (const std::string intrinsics : {"", "1,1,0", "1,1,0,0,0", "1,1,0,0,", "1,,0,0", "0,1,0,0",
                                       "1 1 0 0", "1e-200,1e-200,0,0"}) {
    EXPECT_THAT(refusal_of_lists(intrinsics, ""), StartsWith("Cannot use the intrinsics property"));
  }
  EXPECT_THAT(refusal_of_lists("1,1,0,0", "0.1,nan"), HasSubstr("distortion property: \"nan\""));
  EXPECT_THAT(refusal_of_lists("1,1,0,0", repeated("0,", 12) + "1"), HasSubstr("sensor tilt"));
}

void expect_sound(const Calibration& calibration) {
  for (const Matrix3& m : {calibration.camera, calibration.rectification, calibration.new_camera}) {
    double determinant = 0;
    for (std::size_t column = 0; column < 3; ++column) {
      const std::size_t next = (column + 1) % 3;
      const std::size_t last = (column + 2) % 3;
      determinant += m[0][column] * (m[1][next] * m[2][last] - m[1][last] * m[2][next]);
    }
    EXPECT_TRUE(std::isnormal(determinant));
  }
  for (const Matrix3& camera : {calibration.camera, calibration.new_camera}) {
    EXPECT_GT(camera[0][0], 0);
    EXPECT_GT(camera[1][1], 0);
  }
  for (const double coefficient : calibration.distortion) {
    EXPECT_TRUE(std::isfinite(coefficient));
  }
  EXPECT_GE(calibration.width, 0);
  EXPECT_EQ(calibration.width > 0, calibration.height > 0);
}

TEST(Calibration, LoadsOrRefusesEveryMutant) {
  const std::vector<std::string> words{
      "[",   "]",    "{",    "}",    ": ",    ",",           "&a ",      "*a",
      "\"",  "-",    "\n%",  "e308", "e-308", "*id001",      "\n---\n",  "? ",
      "<_>", "</_>", "<a/>", "<!--", "&",     "\n[image]\n", "\nwidth ", "\nbinning_x: 2\n",
      "9"};
  std::mt19937 random(1);
  for (const char* original : {kRos, kOpenCv, kStereo, kKalibr, kXml, kIni, kEcho}) {
    int loaded = 0;
    for (int round = 0; round < 1000; ++round) {
      const std::string text = mutated(original, words, random);
      SCOPED_TRACE(text);
      const std::string message = refusal_of([&] { expect_sound(read(text, round % 4 / 3)); });
      if (message.empty()) {
        ++loaded;
      } else {
        EXPECT_THAT(message, StartsWith("Cannot use the calibration in lens.yaml: "));
      }
    }
    EXPECT_GT(loaded, 30) << original;
    EXPECT_LT(loaded, 700) << original;
  }
}

}  // namespace
}  // namespace test::calibration_test
