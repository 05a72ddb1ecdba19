#include "schedd/leader.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "db/errors.hpp"
#include "policies/policy_file.hpp"
#include "wire/daemon.hpp"

namespace nightjar {

using namespace std::chrono_literals;

Leader::Leader(EventLoop& loop, std::string database, PluginFinder plugins, Listener listener)
    : loop_(loop),
      database_(std::move(database)),
      plugins_(std::move(plugins)),
      listener_(std::move(listener)),
      alarm_(loop.timer([this] {
        alarm_at_ = never;
        flush_soon();
      })),
      retry_(loop.timer([this] { lead(); })),
      heartbeat_(loop.timer([this] {
        with_store([](auto& store) { store->commit({}); }, [this] { heartbeat_->set(Store::heartbeat_interval); });
        // Deadlines are on the wall clock, which may have been set or have run on during a suspension.
        alarm_at_ = never;
        set_alarm();
      })) {
  lead();
}

std::optional<std::string> Leader::outage() const { return engine_ ? std::nullopt : std::optional(outage_); }

bool Leader::disk_was_just_full() const { return disk_full_at_ && since_boot() < *disk_full_at_ + 3s; }

Engine& Leader::engine() {
  flush_soon();
  return *engine_;
}

void Leader::after_commit(std::function<void()> action) {
  waiting_.push_back(std::move(action));
  flush_soon();
}

void Leader::read_durability(std::function<void(const DurabilitySettings&)> then) {
  const auto settings = std::make_shared<DurabilitySettings>();
  with_store([settings](auto& store) { *settings = store->durability(); },
             [settings, then = std::move(then)] { then(*settings); });
}

void Leader::lead() {
  const auto loaded = std::make_shared<std::pair<std::uint64_t, Snapshot>>();
  with_store(
      [this, loaded](auto& store) {
        store = std::make_unique<Store>(database_);
        *loaded = {store->epoch(), store->load()};
      },
      [this, loaded] {
        epoch_ = loaded->first;
        Policy policy = stored_policy(loaded->second.policy);
        engine_.emplace(std::move(loaded->second), std::move(policy), wall_clock());
        log_info(formatted("leading in epoch {}, with {} and {}", epoch_, counted(state().jobs.size(), "job"),
                           counted(state().attempts.size(), "running task")));
        outage_.clear();
        heartbeat_->set(Store::heartbeat_interval);
        flush_soon();
      });
}

Policy Leader::stored_policy(const PolicyVersion& version) const {
  // A plugin that has gone missing must not keep the cluster down, least of all since only a running one can be mended.
  return parse_policy(
      version.text(), formatted("policy version {}", version.version()), [this](const std::string& name) {
        std::string trouble = "it is missing";
        try {
          if (const auto plugin = plugins_(name)) return plugin;
        } catch (const InputError& error) {
          trouble = error.what();
        }
        log_warning(formatted("the default stands in for the plugin {}: {}", name, trouble));
        return std::optional(
            PluginEntry{plugin_interface_version, built_in_orders().front().make, built_in_placements().front().make});
      });
}

void Leader::flush_soon() {
  if (std::exchange(flush_wanted_, true) || committing_) return;
  loop_.post([this] { flush(); });
}

void Leader::flush() {
  if (committing_ || !std::exchange(flush_wanted_, false) || !engine_) return;
  const auto effects = std::make_shared<Effects>(engine_->take_effects(wall_clock()));
  auto actions = std::exchange(waiting_, {});
  set_alarm();
  if (effects->changes.empty()) return finish(*effects, actions);
  committing_ = true;
  with_store([effects](auto& store) { store->commit(effects->changes); },
             [this, effects, actions = std::move(actions)] {
               retry_delay_ = {};
               finish(*effects, actions);
               committing_ = false;
               flush();
             });
}

void Leader::finish(const Effects& effects, const std::vector<std::function<void()>>& actions) {
  listener_.on_committed(effects);
  for (const auto& action : actions) action();
}

void Leader::with_store(std::function<void(std::unique_ptr<Store>&)> work, std::function<void()> then) {
  const bool needs_store = engine_.has_value();
  writer_.loop().post([this, term = term_, needs_store, work = std::move(work), then = std::move(then)]() mutable {
    if (needs_store && !store_) return;  // Earlier work failed, and has said so.
    try {
      work(store_);
    } catch (const UnusableDatabase&) {
      then = [error = std::current_exception()] { std::rethrow_exception(error); };
    } catch (const std::exception& error) {
      store_.reset();
      const bool disk_full = dynamic_cast<const DiskFull*>(&error) != nullptr;
      then = [this, disk_full, reason = join(split_words(error.what()), " ")] {
        if (disk_full) disk_full_at_ = since_boot();
        lose(reason);
      };
    }
    loop_.post([this, term, then = std::move(then)] {
      if (term == term_) then();
    });
  });
}

void Leader::lose(const std::string& reason) {
  if (const std::string outage = "the database is unavailable: " + reason; outage != outage_) {
    outage_ = outage;
    log_warning(outage_);
  }
  ++term_;
  waiting_.clear();
  flush_wanted_ = false;
  committing_ = false;
  heartbeat_->cancel();
  if (engine_) listener_.on_lost();
  engine_.reset();
  retry_delay_ = std::clamp<Duration>(retry_delay_ * 3 / 2, 5ms, 250ms);
  retry_->set(retry_delay_);
}

void Leader::set_alarm() {
  const Time deadline = engine_->next_deadline();
  if (deadline >= alarm_at_) return;
  alarm_at_ = deadline;
  alarm_->set(std::min<Duration>(deadline - wall_clock(), 24h));
}

}  // namespace nightjar
