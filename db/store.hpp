#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "core/changes.hpp"

namespace nightjar {

class Session;

// As the writing connection itself reads them.
struct DurabilitySettings {
  std::string fsync;
  std::string synchronous_commit;
  std::uint32_t unlogged_tables = 0;
};

// What a scheduler that stands by needs in order to bring its own host to the leader.
struct Directory {
  std::optional<Authority> authority;
  std::vector<std::string> schedulers;
};

// A scheduler's one writing connection. It also holds the leader's lock, so nothing can be written without it.
// After any exception the store must be thrown away.
class Store {
 public:
  // The lock lapses if the connection is silent for `lock_timeout`.
  Store(const std::string& url, Duration lock_timeout);
  ~Store();

  // Takes the lock unless another has it, and then migrates and begins a new epoch.
  [[nodiscard]] bool try_to_lead();
  [[nodiscard]] Directory directory();

  // Zero until it leads.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  [[nodiscard]] Snapshot load();
  // Committing no changes serves as the heartbeat.
  void commit(const Changes& changes);
  [[nodiscard]] DurabilitySettings durability();

 private:
  std::unique_ptr<Session> session_;
  std::uint64_t epoch_ = 0;
};

}  // namespace nightjar
