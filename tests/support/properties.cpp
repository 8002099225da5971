#include "tests/support/properties.hpp"

#include <gst/controller/controller.h>

#include <array>
#include <charconv>

#include "tests/support/buffers.hpp"

namespace test {
namespace {

template <class Number>
std::string range_of(const Number* number) {
  return " from " + text_of(number->minimum) + " to " + text_of(number->maximum) + ", default " +
         text_of(number->default_value);
}

}  // namespace

std::string text_of(double number) {
  std::array<char, 400> text{};
  return {
      text.data(),
      std::to_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr};
}

std::string text_of(const std::vector<double>& numbers, const char* separator) {
  std::string text;
  for (const double number : numbers) {
    text += (text.empty() ? "" : separator) + text_of(number);
  }
  return text;
}

std::string describe_number(const char* factory, const char* property) {
  const ObjectPtr<GstElement> element(
      GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make(factory, nullptr))));
  GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(element.get()), property);
  if (spec == nullptr) {
    return "missing";
  }
  std::string text = g_type_name(spec->value_type);
  if (spec->value_type == G_TYPE_DOUBLE) {
    text += range_of(G_PARAM_SPEC_DOUBLE(spec));
  } else if (spec->value_type == G_TYPE_INT) {
    text += range_of(G_PARAM_SPEC_INT(spec));
  }
  return (spec->flags & GST_PARAM_CONTROLLABLE) != 0 ? text + ", controllable" : text;
}

void control(GstElement* element, const char* property, const std::vector<double>& values) {
  const ObjectPtr<GstControlSource> curve(gst_interpolation_control_source_new());
  for (std::size_t second = 0; second < values.size(); ++second) {
    gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(curve.get()),
                                       second * GST_SECOND, values[second]);
  }
  GstObject* object = GST_OBJECT(element);
  gst_object_add_control_binding(
      object, gst_direct_control_binding_new_absolute(object, property, curve.get()));
}

}  // namespace test
