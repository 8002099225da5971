#pragma once

#include <gst/check/gstharness.h>

#include <string>

#include "tests/support/bin_under_test.hpp"

namespace test {

/// A playing GstHarness around a chain of filters.
class Harness : public BinUnderTest {
 public:
  /// `output` is what the harness's sink takes; empty for anything.
  explicit Harness(const std::string& chain, const std::string& output = "",
                   GstContext* context = nullptr);
  ~Harness();

  [[nodiscard]] GstHarness* get() const { return harness_; }

  void set_input(const std::string& caps) const;
  void set_input(const Spec& spec) const { set_input(spec.caps()); }
  /// The pool that the chain proposes for the input's caps, active, or null.
  [[nodiscard]] ObjectPtr<GstBufferPool> proposed_pool(guint max_buffers = 0) const;

  GstFlowReturn push(Buffer buffer) const;
  /// These throw if no frame comes.
  [[nodiscard]] Buffer pull() const;
  [[nodiscard]] Buffer pass(Buffer buffer) const;
  /// Sets the caps too, if they differ.
  [[nodiscard]] Image pass(const Image& image) const;

  [[nodiscard]] Owned<GstCaps> output_caps() const;
  [[nodiscard]] std::string output_field(const char* field) const;
  [[nodiscard]] Image read(const Buffer& buffer) const;

  void stop() const;

 private:
  GstHarness* harness_;
};

/// Throws if there is none to be had.
Buffer acquire(GstBufferPool* pool);

}  // namespace test
