#include "db/row_array.hpp"

#include <array>
#include <boost/algorithm/hex.hpp>
#include <charconv>

#include "core/text.hpp"

namespace nightjar {
namespace {

void append_hex(std::string& out, std::string_view bytes) {
  const auto start = out.size();
  out.resize(start + 2 * bytes.size());
  boost::algorithm::hex(bytes.begin(), bytes.end(), &out[start]);
}

}  // namespace

std::string bytea_parameter(std::string_view bytes) {
  std::string text = "\\x";
  append_hex(text, bytes);
  return text;
}

std::string id_array(const std::vector<JobId>& jobs) {
  std::vector<std::uint64_t> ids;
  ids.reserve(jobs.size());
  for (const JobId job : jobs) ids.push_back(raw(job));
  return formatted("{{{}}}", join(ids, ","));
}

// Each field is inside a row, which is inside an array, so whatever needs escaping needs it twice.

void RowArray::put(std::string_view text) {
  text_ += R"(\")";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') text_ += R"(\\\)";
    text_ += letter;
  }
  text_ += R"(\")";
}

void RowArray::put(Binary binary) {
  text_ += R"(\\\\x)";
  append_hex(text_, binary.bytes);
}

void RowArray::put_integer(std::int64_t number) {
  std::array<char, 20> digits{};
  text_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

}  // namespace nightjar
