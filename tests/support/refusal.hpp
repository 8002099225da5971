#pragma once

#include <glib.h>
#include <gtest/gtest.h>

#include <string>

#include "core/error.hpp"

namespace test {

/// The message with which `read` refuses a setting, or nothing if it does not.
template <typename Read>
std::string refusal_of(const Read& read) {
  try {
    read();
  } catch (const cudafilters::Error& error) {
    EXPECT_EQ(error.kind(), cudafilters::Error::Kind::bad_setting);
    EXPECT_TRUE(g_utf8_validate(error.what(), -1, nullptr)) << "The bus takes only UTF-8.";
    return error.what();
  }
  return {};
}

}  // namespace test
