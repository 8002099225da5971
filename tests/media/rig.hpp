// A pipeline with the two bins, as an application would have it.
#pragma once

#include <gst/app/gstappsink.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "gst/common/handles.hpp"
#include "tests/support/ffmpeg.hpp"
#include "tests/support/scratch_directory.hpp"

namespace test {

using cudafilters::ObjectPtr;
using cudafilters::Owned;

struct ShownFrame {
  GstClockTime time;
  GstClockTime duration;
  std::string checksum;

  bool operator==(const ShownFrame&) const = default;
};

inline void PrintTo(const ShownFrame& frame, std::ostream* out) {  // NOLINT(*-identifier-naming)
  *out << frame.time << "+" << frame.duration << " " << frame.checksum.substr(0, 6);
}

class Rig {
 public:
  explicit Rig(const std::string& description)
      : pipeline_(GST_ELEMENT(gst_object_ref_sink(gst_parse_launch(description.c_str(), nullptr)))),
        bus_(gst_element_get_bus(pipeline_.get())) {}
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() { go_to(GST_STATE_NULL); }

  [[nodiscard]] GstElement* pipeline() const { return pipeline_.get(); }
  [[nodiscard]] GstBus* bus() const { return bus_.get(); }
  /// The pipeline keeps it alive.
  [[nodiscard]] GstElement* element(const char* name) const {
    GstElement* found = gst_bin_get_by_name(GST_BIN(pipeline()), name);
    gst_object_unref(found);
    return found;
  }
  [[nodiscard]] std::string text(const char* name, const char* property) const {
    gchar* value = nullptr;
    g_object_get(element(name), property, &value, nullptr);
    return value != nullptr ? Owned<gchar>(value).get() : "";
  }

  bool go_to(GstState state) const {  // NOLINT(modernize-use-nodiscard)
    return gst_element_set_state(pipeline(), state) != GST_STATE_CHANGE_FAILURE &&
           gst_element_get_state(pipeline(), nullptr, nullptr, kPatience) !=
               GST_STATE_CHANGE_FAILURE;
  }

  [[nodiscard]] bool seek(GstClockTime start, GstClockTime stop = GST_CLOCK_TIME_NONE) const {
    return gst_element_seek(pipeline(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, GST_SEEK_TYPE_SET,
                            static_cast<gint64>(start), GST_SEEK_TYPE_SET,
                            static_cast<gint64>(stop)) != FALSE;
  }

  /// Plays, and returns "EOS" or the text of the error that comes first.
  [[nodiscard]] std::string play() const {
    gst_element_set_state(pipeline(), GST_STATE_PLAYING);
    const Owned<GstMessage> end(gst_bus_timed_pop_filtered(
        bus(), kPatience, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (!end || GST_MESSAGE_TYPE(end.get()) == GST_MESSAGE_EOS) {
      return end ? "EOS" : "It hangs";
    }
    GError* error = nullptr;
    gst_message_parse_error(end.get(), &error, nullptr);
    return Owned<GError>(error)->message;
  }

  /// All that the appsink named "out" still gets.
  [[nodiscard]] std::vector<ShownFrame> frames() const {
    go_to(GST_STATE_PLAYING);
    std::vector<ShownFrame> all;
    while (const Owned<GstSample> sample{
        gst_app_sink_try_pull_sample(GST_APP_SINK(element("out")), kPatience)}) {
      GstBuffer* buffer = gst_sample_get_buffer(sample.get());
      std::vector<guchar> bytes(gst_buffer_get_size(buffer));
      gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
      all.push_back(
          {buffer->pts, buffer->duration,
           Owned<gchar>(g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes.data(), bytes.size()))
               .get()});
    }
    return all;
  }

 private:
  static constexpr GstClockTime kPatience = 30 * GST_SECOND;

  ObjectPtr<GstElement> pipeline_;
  ObjectPtr<GstBus> bus_;
};

class MediaTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_ffmpeg()) {
      GTEST_SKIP() << "needs ffmpeg";
    }
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_.path(name); }
  [[nodiscard]] bool has(const std::string& name) const {
    return std::filesystem::exists(path(name));
  }

  /// Two seconds at 25 frames a second.
  [[nodiscard]] std::string clip(const std::string& name, const std::string& options = "") const {
    EXPECT_TRUE(
        write_with_ffmpeg("-f lavfi -t 2 -i testsrc2=size=192x144 -g 12 " + options, path(name)));
    return path(name);
  }

  /// The source is "in", and its frames go to an appsink as I420.
  static std::string reading(const std::string& file, const std::string& properties = "") {
    return "cudamediasrc name=in " + properties + " location=" + file +
           " ! video/x-raw,format=I420 ! appsink name=out sync=false max-buffers=4";
  }

 private:
  ScratchDirectory folder_;
};

}  // namespace test
