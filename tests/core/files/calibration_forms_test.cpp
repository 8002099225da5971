// Calibrations in XML, in INI, as echoed messages and under one-letter keys, and those in no text.
#include "tests/core/files/calibration_samples.hpp"

namespace test::calibration_test {
namespace {

/// As `ros2 topic echo` prints the same message.
std::string ros2_echo() {
  std::string text = replaced(replaced(replaced(kEcho, ", ", "\n- "), ": [", ":\n- "), "]", "");
  for (const auto& [capital, small] :
       {std::pair{"D:", "d:"}, {"K:", "k:"}, {"R:", "r:"}, {"P:", "p:"}}) {
    text = replaced(text, capital, small);
  }
  return replaced(text, "\"", "");
}

TEST(CalibrationForms, OpenCvsXml) {
  Calibration expected = plain(LensModel::brown, kCamera, {-0.25, 0.125, 0, 0.5});
  expect_read(kXml, 0, expected);
  expect_read(replaced(kXml, "<?xml version=\"1.0\"?>\n", ""), 0, expected);
  expect_read(replaced(replaced(kXml, "<image_Width>640</image_Width>", ""),
                       "<image_Height>480</image_Height>",
                       "<cameraResolution>\n  640 480</cameraResolution>"),
              0, expected);
  EXPECT_EQ(read(replaced(kXml, "\n", " ")).camera, kCamera);
  expected.model = LensModel::fisheye;
  expect_read(replaced(kXml, "model>0", "model>1"), 0, expected);
  expect_read(replaced(kXml, "<fisheye_model>0</fisheye_model>", "<model>\"fisheye\"</model>"), 0,
              expected);
}

TEST(CalibrationForms, BadXmlHasItsLineAndCause) {
  expect_refused(replaced(kXml, "510.", "five"), 14, "\"five\" in camera_matrix is not a finite");
  expect_refused(replaced(kXml, "510. ", ""), 8, "needs 9 numbers");
  expect_refused(replaced(kXml, "640", "6 4"), 4, "image_width must be a whole number");
  expect_refused(replaced(kXml, "</cols>", "</rows>"), 10, "not valid XML");
  expect_refused(replaced(kXml, "&apos;", "&nbsp;"), 3, "nbsp");
  expect_refused(replaced(kXml, "</opencv_storage>\n", ""), 24, "not valid XML");
  expect_refused(replaced(kXml, "<nothing/>", "stray"), 24, "\"stray\" stands between elements");
  expect_refused(replaced(kXml, "<nothing/>", "<image_width/>"), 24, "given twice");
  expect_refused(replaced(kXml, "opencv_storage", "launch"), 2, "root element is \"launch\"");
}

TEST(CalibrationForms, XmlIsBounded) {
  const std::string root = "<opencv_storage>\n";
  EXPECT_THAT(refusal(root + repeated("<a>", 20'000)), HasSubstr("line 2: it nests more than 32"));
  EXPECT_THAT(refusal(root + "<a " + repeated("b='' ", 200'000) + ">"), HasSubstr("not valid XML"));
  EXPECT_LT(refusal(root + "</" + repeated("a", 100'000) + ">").size(), 400U);
  EXPECT_THAT(refusal(root + "<K>" + repeated("1 ", 300) + "</K></opencv_storage>"),
              HasSubstr("line 2: K has more than 256"));
}

TEST(CalibrationForms, RosIni) {
  expect_read(kIni, 0, rectified());
  expect_read(replaced(kIni, "width\n640", "Width 640"), 0, rectified());
  expect_read(
      replaced(kIni, "[narrow", "[externals]\ntranslation\n0 0 0\nrotation\n0 0 0\n[narrow"), 0,
      rectified());
  expect_read("D = [0.5, 0.25]\nNone\n" + std::string(kIni), 0, rectified());
  const Calibration four = read(replaced(kIni, "-0.002000 0.500000", "-0.002"));
  EXPECT_EQ(four.with_default_model(LensModel::fisheye).model, LensModel::fisheye);
}

TEST(CalibrationForms, AStereoIniHasTwoCameras) {
  const std::string pair = kIni + replaced(replaced(kIni, "left", "right"), "640", "800");
  Calibration expected = rectified();
  expect_read(pair, 0, expected);
  expected.width = 800;
  expect_read(pair, 1, expected);
  EXPECT_THAT(refusal(pair, 2), HasSubstr("no camera 2"));
  EXPECT_THAT(refusal(pair, -1), HasSubstr("no camera -1"));
}

TEST(CalibrationForms, BadIniHasItsLineAndCause) {
  const std::string text = kIni;
  expect_refused(replaced(text, "-0.250000", "nan"), 20, "\"nan\" in distortion is not a finite");
  expect_refused(replaced(text, "510.000000 ", ""), 14, "camera matrix needs 9 numbers");
  expect_refused(replaced(text, "640", "wide"), 6, "width must be a whole number");
  expect_refused(replaced(text, "camera matrix", "matrix"), 14, "\"matrix\" is not a key");
  expect_refused(text.substr(0, text.find("rectification")), 4, "camera 0 has no rectification");
  expect_refused(text + "width\n320\n", 31, "given twice");
  expect_refused(replaced(text, "-0.250000", repeated("0 ", 300)), 19, "more than 256");
}

TEST(CalibrationForms, TheFirstMessageOfAnEcho) {
  for (const std::string& message : {std::string(kEcho), ros2_echo()}) {
    const std::string later = replaced(message, "500.0", "700.0");
    expect_read(message, 0, rectified());
    expect_read("---\n" + message + later + later, 0, rectified());
    expect_read(message + later.substr(0, later.find("700.0")) + "\n", 0, rectified());
    for (const std::string notice :
         {"A message was lost!!!\n\ttotal count change:1\n\ttotal count: 1---\n",
          "WARNING: topic [/camera_info] does not appear to be published yet\n",
          "me@robot:~$ ros2 topic echo /camera_info\n"}) {
      expect_read(notice + message + notice + later, 0, rectified());
    }
  }
  expect_refused("A notice\n" + replaced(kEcho, "width: 640", "width: -1"), 8, "width must be");
  expect_refused(
      replaced(kEcho, "500.0, 0.0, 320.5, 0.0, 510.0, 240.25, 0.0, 0.0, 1.0", repeated("0, ", 9)),
      10, "not calibrated");
  EXPECT_THAT(refusal(kEcho, 1), HasSubstr("only camera 0"));
}

TEST(CalibrationForms, OneLetterKeys) {
  const std::string turn = "R: [0.8, -0.6, 0, 0.6, 0.8, 0, 0, 0, 1]\nT: [1, 0, 0]\n";
  const Calibration first = plain(LensModel::brown, kCamera, {0.25}, 0, 0);
  const std::string single = replaced(replaced(kStereo, "M1", "K"), "D1", "D");
  expect_read(replaced(single, "M2", "other"), 0, first);
  expect_read(replaced(single, "M2", "other") + turn, 0, first);
  const std::string pair = replaced(replaced(kStereo, "M1", "K1"), "M2", "K2") + turn;
  expect_read(pair, 0, first);
  expect_read(pair, 1, plain(LensModel::brown, kSecondCamera, {0, -0.5}, 0, 0));
  EXPECT_THAT(refusal("fx: 500\nk1: 0.25\nk2: 0.5\n"), HasSubstr("it has no camera_matrix"));
}

TEST(CalibrationForms, OpenCvsJson) {
  expect_read(
      "{\n  \"K\": {\"data\": [ 500.0, 0.0, 320.5, 0.0, 510.0, 240.25, 0.0, 0.0, 1.0 ]}\n"
      "  // flags: 0\n  ,\n  \"D\": [ 0.25 ]\n}\n",
      0, plain(LensModel::brown, kCamera, {0.25}, 0, 0));
}

TEST(CalibrationForms, BinaryFilesAreRefusedByName) {
  using std::string_literals::operator""s;
  for (const auto& [bytes, name] : {std::pair{"\x1f\x8b\x08\0\0"s, "gzip"},
                                    {"\x93NUMPY\x01\0v"s, "NumPy .npy"},
                                    {"PK\x03\x04\x14\0K.npy"s, "NumPy .npz"},
                                    {"PK\x03\x04\x14\0K.yaml"s, "zip archive"},
                                    {"\x80\x04\x95\0numpy.core"s, "pickle of NumPy"},
                                    {"(dp0\nVK\np1\n(lp2\n"s, "Python pickle"}}) {
    EXPECT_THAT(refusal(bytes), testing::AllOf(HasSubstr("lens.yaml: it is "), HasSubstr(name)));
  }
}

TEST(CalibrationForms, EncodedNumbersAreRefusedByNameWhereTheyAreNeeded) {
  const std::string base64 = " !!opencv-matrix\n  data: !!binary |\n    MWQgICAg\n";
  const std::string array =
      " !!python/object/apply:numpy.core.multiarray._reconstruct\n  args: []\n";
  expect_refused("K:" + base64, 1, "K is base64 data");
  expect_refused("{\n\"K\": {\"data\": \"$base64$MWQgICAg\"}}\n", 2, "K is base64 data");
  expect_refused(replaced(kXml, "<data>", "<data type_id=\"binary\">"), 8, "is base64 data");
  expect_refused("camera_matrix:" + array, 1, "camera_matrix is a NumPy object");
  const std::string scalar =
      "!!python/object/apply:numpy.core.multiarray.scalar [f8, !!binary AA==]";
  expect_refused(replaced(kRos, "1e-3", scalar), 11, "is a NumPy object");
  expect_refused(replaced(kRos, "640", scalar), 1, "is a NumPy object");
  expect_read(kRos + ("points:" + base64) + "errors:" + array, 0, rectified());
}

}  // namespace
}  // namespace test::calibration_test
