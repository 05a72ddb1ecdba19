#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace nightjar {

// Something that a user asked for is refused, and asking again would not help.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message, std::string subject = {})
      : std::runtime_error(message), subject_(std::move(subject)) {}

  // The option at fault, such as "-q" or "-l h_rt", so that a client can say where it was given.
  [[nodiscard]] const std::string& subject() const { return subject_; }

 private:
  std::string subject_;
};

}  // namespace nightjar
