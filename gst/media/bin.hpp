// The GObject side of the two bins. Each is empty in READY, and builds its elements for each run.
#pragma once

#include <gst/gst.h>

#include <atomic>

#include "gst/base/common_properties.hpp"
#include "gst/common/reporter.hpp"
#include "gst/media/common/elements.hpp"

namespace cudafilters::media {

/// The name of the event that cudamediasrc sends before an EOS that follows an error. It reaches
/// cudamediasink even where the application keeps the bus to itself.
constexpr const char* kFailureEvent = "cudafilters-source-failed";

class Bin {
 public:
  explicit Bin(GstBin* bin) : bin_(bin) {}
  Bin(const Bin&) = delete;
  Bin& operator=(const Bin&) = delete;
  virtual ~Bin() = default;

  [[nodiscard]] GstBin* bin() const { return bin_; }
  [[nodiscard]] GstElement* element() const { return GST_ELEMENT(bin_); }
  /// Its one pad, which is there from the start.
  [[nodiscard]] GstGhostPad* pad() const { return GST_GHOST_PAD(element()->pads->data); }
  [[nodiscard]] Reporter& reporter() { return reporter_; }

  [[nodiscard]] virtual OwnProperties& properties() = 0;
  /// Adds the elements, before they go to PAUSED.
  virtual void build() = 0;
  virtual void started() = 0;
  /// After they have stopped, or failed to start.
  virtual void stopped() = 0;
  /// Whether it keeps the event for its next run.
  virtual bool keeps(GstEvent* /*event*/) { return false; }

  /// A failure inside makes other elements fail too, with less to say. Only the first is posted.
  std::atomic<bool> has_failed = false;
  // Of the last change to PAUSED.
  std::atomic<GThread*> starting_thread = nullptr;
  std::atomic<gint64> start_microseconds = 0;

 private:
  GstBin* const bin_;
  Reporter reporter_{GST_ELEMENT(bin_)};
};

struct BinClass {
  const char* type_name;
  const char* long_name;
  const char* classification;
  const char* description;
  GstPadDirection direction;
  void (*install_properties)(GObjectClass*);
  Bin* (*make)(GstBin*);
};

/// That of an instance.
Bin& state_of_bin(gpointer element);

GType register_bin(const BinClass& description);

GType register_media_source();
GType register_media_sink();

}  // namespace cudafilters::media
