#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace nightjar {

// An element under construction. Any bytes may go in: what XML cannot hold becomes U+FFFD.
class Element {
 public:
  explicit Element(pugi::xml_node node) : node_(node) {}

  Element add(const char* name);
  template <class Value>
  Element add(const char* name, const Value& value) {
    return add_text(name, formatted("{}", value));
  }
  Element with(const char* attribute, std::string_view value);

 private:
  Element add_text(const char* name, std::string_view text);

  pugi::xml_node node_;
};

class XmlDocument {
 public:
  explicit XmlDocument(const char* root_name) : root_(document_.append_child(root_name)) {}

  [[nodiscard]] Element& root() { return root_; }
  // One element a line, as Grid Engine prints it.
  void print() const;

 private:
  pugi::xml_document document_;
  Element root_;
};

}  // namespace nightjar
