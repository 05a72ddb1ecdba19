#pragma once

// A running Grid Engine cell, as its own qconf shows it.

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace nightjar {

class GridEngineCell {
 public:
  using Object = std::map<std::string, std::string>;

  // Without a path: the qconf under SGE_ROOT or on PATH that is not Nightjar's. Throws if there is none, or no answer.
  explicit GridEngineCell(const std::optional<std::string>& qconf);

  // Empty if the cell has no such thing. Continued lines are joined.
  [[nodiscard]] std::string ask(const std::vector<std::string>& words) const;
  [[nodiscard]] std::vector<std::string> names(const std::string& option) const;
  // Settings of NONE are left out.
  [[nodiscard]] Object object(const std::vector<std::string>& words) const;
  // A file in the cell's common folder, or nothing.
  [[nodiscard]] static std::string common_file(const std::string& name);
  [[nodiscard]] std::optional<std::uint64_t> highest_job_id() const;

  // Splits a list at commas and blanks.
  [[nodiscard]] static std::vector<std::string> items(std::string list);

 private:
  std::string qconf_;
};

}  // namespace nightjar
