#pragma once

#include <atomic>

#include "schedd/engine/inputs.hpp"
#include "wire/worker.hpp"

namespace nightjar {

// Hands mail to the local sendmail, on a thread of its own. Mail is a courtesy: what cannot be sent is logged and
// dropped.
class Mailer {
 public:
  void send(const Mail& mail);

 private:
  std::atomic<std::size_t> queued_bytes_ = 0;
  Worker worker_;
};

}  // namespace nightjar
