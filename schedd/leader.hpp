#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "db/store.hpp"
#include "schedd/engine/engine.hpp"
#include "wire/worker.hpp"

namespace nightjar {

// Drives the engine against the database. All that arrives during one commit goes into the next, and nothing that
// depends on a change is let out before that change is committed. If a commit fails, the engine and all that was
// waiting are dropped, and the engine is built afresh from the database.
class Leader {
 public:
  struct Setup {
    std::string database;
    bool is_shared = false;  // Another scheduler may be standing by.
    PluginFinder plugins;
  };

  struct Listener {
    std::function<void()> on_leading;
    std::function<void(const Effects&)> on_committed;
    std::function<void()> on_lost;
  };

  Leader(EventLoop& loop, Setup setup, Listener listener);
  ~Leader();

  // Why there is no engine, or nothing while there is one.
  [[nodiscard]] std::optional<std::string> outage() const;
  [[nodiscard]] bool disk_was_just_full() const;
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  [[nodiscard]] std::uint64_t commits() const { return commits_; }
  [[nodiscard]] Duration commit_time() const { return commit_time_; }

  [[nodiscard]] const PluginFinder& plugins() const { return setup_.plugins; }
  // Also while it stands by.
  [[nodiscard]] Directory directory() const;

  [[nodiscard]] const State& state() const { return engine_->state(); }
  // For feeding it an event, whose effects are then committed.
  [[nodiscard]] Engine& engine();
  // Runs once all that the engine has done so far is committed; never, if that fails.
  void after_commit(std::function<void()> action);
  // The same, but only once the database has shown, after this call, that this scheduler still leads.
  void after_confirmation(std::function<void()> action);
  // Makes a round trip on the writing connection.
  void read_durability(std::function<void(const DurabilitySettings&)> then);

 private:
  void try_to_lead();
  void lead(std::uint64_t epoch, Snapshot snapshot);
  void try_again(const std::string& outage);
  void keep_lock();
  [[nodiscard]] Policy stored_policy(const PolicyVersion& version) const;
  void flush_soon();
  void flush();
  void finish(const Effects& effects, const std::vector<std::function<void()>>& actions);
  // Runs `work` on the writer's thread, and then `then` on this one unless it failed.
  void with_store(std::function<void(std::unique_ptr<Store>&)> work, std::function<void()> then);
  void lose(const std::string& reason);
  void set_alarm();

  EventLoop& loop_;
  Setup setup_;
  Listener listener_;
  std::optional<Engine> engine_;
  std::string outage_ = "the scheduler is starting";
  std::uint64_t epoch_ = 0;
  std::uint64_t term_ = 0;  // Counts losses, so that the result of work from before one is ignored.
  std::vector<std::function<void()>> waiting_;
  bool flush_wanted_ = false;
  bool confirmation_wanted_ = false;
  bool committing_ = false;
  std::uint64_t commits_ = 0;
  Duration commit_time_{};
  Directory directory_;
  Duration retry_delay_{};
  std::optional<Duration> disk_full_at_;
  Time alarm_at_ = never;
  std::unique_ptr<Timer> alarm_;
  std::unique_ptr<Timer> retry_;
  std::unique_ptr<Timer> tick_;
  std::atomic<Duration> last_tick_{};
  Worker writer_;
  // Touched only on the writer's thread.
  std::unique_ptr<Store> store_;
  std::unique_ptr<Timer> heartbeat_;
};

}  // namespace nightjar
