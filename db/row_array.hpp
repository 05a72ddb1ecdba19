#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/ids.hpp"

namespace nightjar {

// Marks a value as bytea, which may hold anything; plain strings are text.
struct Binary {
  std::string_view bytes;
};

// bytea's input form, for a parameter of its own.
[[nodiscard]] std::string bytea_parameter(std::string_view bytes);

// Likewise for a bigint[].
[[nodiscard]] std::string id_array(const std::vector<JobId>& jobs);

// Builds the input form of an array of rows, so that any number of them is one parameter of a prepared statement.
class RowArray {
 public:
  template <class... Fields>
  void add(const Fields&... fields) {
    text_ += text_.empty() ? "{\"(" : ",\"(";
    ((put(fields), text_ += ','), ...);
    text_.back() = ')';
    text_ += '"';
  }

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] std::string finish() && { return empty() ? "{}" : std::move(text_ += '}'); }

 private:
  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  void put(Number number) {
    put_integer(static_cast<std::int64_t>(number));
  }
  template <class Value>
  void put(const std::optional<Value>& value) {
    if (value) put(*value);
  }
  void put(std::string_view text);
  void put(Binary binary);
  void put_integer(std::int64_t number);

  std::string text_;
};

}  // namespace nightjar
