#include "cli/q/xml.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"

namespace nightjar {
namespace {

std::string xml_text(std::string_view bytes) {
  constexpr std::string_view replacement = "\ufffd";
  std::string text;
  for (const char each : valid_utf8(bytes)) {
    const bool is_allowed = static_cast<unsigned char>(each) >= ' ' || each == '\t' || each == '\n' || each == '\r';
    text += is_allowed ? std::string_view(&each, 1) : replacement;
  }
  for (const char* no_character : {"\ufffe", "\uffff"}) boost::algorithm::replace_all(text, no_character, replacement);
  return text;
}

class Output final : public pugi::xml_writer {
  void write(const void* data, std::size_t size) override { write_out({static_cast<const char*>(data), size}); }
};

}  // namespace

Element Element::add(const char* name) { return Element(node_.append_child(name)); }

Element Element::add_text(const char* name, std::string_view text) {
  pugi::xml_node child = node_.append_child(name);
  if (!text.empty()) child.text().set(xml_text(text).c_str());
  return Element(child);
}

Element Element::with(const char* attribute, std::string_view value) {
  node_.append_attribute(attribute).set_value(xml_text(value).c_str());
  return *this;
}

void XmlDocument::print() const {
  Output output;
  write_out("<?xml version='1.0'?>\n");
  document_.print(output, "  ", pugi::format_indent | pugi::format_no_empty_element_tags);
}

}  // namespace nightjar
