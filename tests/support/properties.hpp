// Numbers to and from elements' properties.
#pragma once

#include <gst/gst.h>

#include <string>
#include <vector>

namespace test {

/// The shortest text that reads back as the same number.
std::string text_of(double number);
std::string text_of(const std::vector<double>& numbers, const char* separator);

/// As in "gdouble from 0 to 2, default 1, controllable". For doubles and ints.
std::string describe_number(const char* factory, const char* property);

/// Has a controller give the property one value for each second of the stream.
void control(GstElement* element, const char* property, const std::vector<double>& values);

}  // namespace test
