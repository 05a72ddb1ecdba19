#include "schedd/engine/expedite.hpp"

#include "core/input_error.hpp"
#include "core/refusal.hpp"
#include "core/text.hpp"
#include "schedd/engine/claims.hpp"
#include "schedd/engine/eviction.hpp"
#include "schedd/engine/explain.hpp"
#include "schedd/engine/jobs.hpp"
#include "schedd/engine/windows.hpp"

namespace nightjar {
namespace {

std::optional<Want> next_want(const State& state, const Job& job) {
  for (const auto& [key, attempt] : entries_of(state.attempts, job.id)) {
    if (attempt.has_given_up_slots() && window_lets_resume(state, attempt.queue))
      return want_to_resume(state, attempt, Access::own);
  }
  for (const QueueIndex queue : job.request_class->queues) {
    if (job.place_in_class && window_lets_start(state, queue, job.request().demand.runtime)) {
      return want_to_start(state, job, queue, Access::own);
    }
  }
  return std::nullopt;
}

std::vector<std::string> forecast(const State& state, const Job& job, std::string_view will) {
  if (auto want = next_want(state, job)) {
    want->expedited = true;
    Claims claims(state);
    const auto hosts_of = [](const Pieces& pieces) {
      std::vector<std::string> names;
      for (const Piece& piece : pieces) names.push_back(piece.host->name());
      return join(names, ", ");
    };
    Pieces free;
    std::vector<const Host*> hosts;
    for (const Host& host : state.hosts) {
      hosts.push_back(&host);
      if (!want->spans_hosts && free.empty() && claims.slots_for(*want, host) > 0) free = {{&host, 1}};
    }
    if (want->spans_hosts) free = claims.pieces_for(*want, hosts);
    if (!free.empty()) return {formatted("It {} run on {}, evicting nothing.", will, hosts_of(free))};
    if (const auto room = plan_room(state, *want, std::bind_front(&Claims::room_before_eviction, &claims))) {
      std::vector<std::string> lines{formatted("It {} run on {}.", will, hosts_of(room->pieces))};
      for (const auto& [key, how] : room->plan.evictions) {
        const Attempt& victim = state.attempts.at(key);
        lines.push_back(formatted("Job {}{} {} be {}, after running for {}.", raw(key.job),
                                  victim.job->shape.is_array() ? formatted(".{}", key.task) : "", will,
                                  how == Eviction::suspend   ? "suspended"
                                  : how == Eviction::requeue ? "requeued"
                                                             : "checkpointed",
                                  format_duration(victim.has_run(state.now))));
      }
      if (job.waiting.size() > 1) lines.push_back(formatted("Its other tasks {} evict likewise.", will));
      return lines;
    }
  }
  const auto refusal = why_waiting(state, job, true);
  return {refusal ? formatted("It cannot start yet: {}.", describe(*refusal)) : "None of its tasks is waiting."};
}

}  // namespace

Notes expedite_job(State& state, const std::string& actor, JobId id, bool dry_run) {
  const auto found = state.jobs.find(id);
  if (found == state.jobs.end()) throw InputError(formatted("there is no unfinished job {}", raw(id)));
  Job& job = found->second;
  Notes notes;
  if (!dry_run) notes.add_lines(formatted("Job {} is expedited.", raw(id)));
  for (std::string& line : forecast(state, job, dry_run ? "would" : "will")) notes.add_lines(std::move(line));
  if (dry_run) return notes;
  rewrite_job(state, job, job.record(), true);
  state.log_event("expedite", actor, id, {});
  return notes;
}

}  // namespace nightjar
