#pragma once

#include <gst/gst.h>

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tests/support/buffers.hpp"

namespace test {

struct Message {
  std::string element;  ///< The name of its factory.
  std::string text;
  std::string debug;
};

struct Stats {
  guint64 frames = 0;
  guint64 uploaded = 0;
  guint64 downloaded = 0;
  guint64 staged = 0;
};

/// A bin with ghost pads, or null if any part of the chain is wrong.
GstElement* parse_bin(const std::string& chain);

/// What a harness and a pipeline share: finding elements, and what they said on the bus.
class BinUnderTest {
 public:
  BinUnderTest(const BinUnderTest&) = delete;
  BinUnderTest& operator=(const BinUnderTest&) = delete;

  [[nodiscard]] GstElement* bin() const { return bin_.get(); }
  /// By its name, or the first from that factory. The bin keeps it alive.
  [[nodiscard]] GstElement* element(const std::string& name) const;
  void set(const std::string& element_name, const char* property, const std::string& value) const;

  [[nodiscard]] Stats stats(const std::string& element_name) const;
  /// Summed over all of our elements.
  [[nodiscard]] Stats total_stats() const;

  [[nodiscard]] std::vector<Message> errors() const;
  [[nodiscard]] std::vector<Message> warnings() const;
  /// The structures of the element messages.
  [[nodiscard]] std::vector<std::shared_ptr<const GstStructure>> notices() const;
  /// Every error's text, a line each.
  [[nodiscard]] std::string error_text() const;

  // These give up after a minute, and say whether it happened.
  bool wait_for_warning() const;
  /// EOS or an error.
  bool wait_for_end() const;

 protected:
  explicit BinUnderTest(GstElement* bin);
  ~BinUnderTest();
  void forget_messages();

 private:
  static GstBusSyncReply on_message(GstBus* bus, GstMessage* message, gpointer self);
  [[nodiscard]] std::vector<GstElement*> elements() const;

  ObjectPtr<GstElement> bin_;
  ObjectPtr<GstBus> bus_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::vector<Message> errors_;
  std::vector<Message> warnings_;
  std::vector<std::shared_ptr<const GstStructure>> notices_;
  bool ended_ = false;
};

}  // namespace test
