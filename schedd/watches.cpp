#include "schedd/watches.hpp"

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "schedd/engine/jobs.hpp"

namespace nightjar {

// Owned by its client.
struct Watches::Watch {
  Watches& owner;
  ClientRef client;
  std::set<JobId> unfinished;
  std::vector<JobId> in_history;
  std::vector<JobSummary> finished;
  std::unique_ptr<Timer> timeout;
  bool wants_each_task = false;
  bool wants_a_start = false;

  Watch(Watches& watches, ClientRef asker) : owner(watches), client(std::move(asker)) {}
  ~Watch() {
    for (const JobId job : unfinished) owner.by_job_.erase({job, this});
  }
};

void Watches::add(const std::shared_ptr<Client>& client, const wire::Watch& request) {
  if (static_cast<std::size_t>(request.jobs_size()) > limits::jobs_named) {
    throw InputError(formatted("one command may name at most {} jobs", limits::jobs_named));
  }
  if (!request.names().empty()) return add_by_name(client, request);
  const auto watch = std::make_shared<Watch>(*this, client);
  client->pending = watch;
  watch->wants_each_task = request.finished_tasks_size() == request.jobs_size();
  watch->wants_a_start = request.until_running();
  bool has_news = false;
  for (int index = 0; index < request.jobs_size(); ++index) {
    const std::uint64_t number = request.jobs(index);
    const auto job = leader_.state().jobs.find(JobId{number});
    if (job != leader_.state().jobs.end()) {
      watch->unfinished.insert(job->first);
      by_job_.emplace(job->first, watch.get());
      const Job& state = job->second;
      has_news = has_news || (watch->wants_each_task ? state.succeeded + state.failed > request.finished_tasks(index)
                                                     : state.in_error > 0 || state.is_halted());
      has_news = has_news || (watch->wants_a_start && state.running > 0);
    } else if (JobId{number} <= leader_.state().last_job) {
      watch->in_history.push_back(JobId{number});
      has_news = has_news || watch->wants_each_task;
    }
  }
  if (has_news || watch->unfinished.empty()) return answer(*watch);
  if (!request.has_timeout_ms()) return;
  watch->timeout = loop_.timer([this, waiting = watch.get()] { answer(*waiting); });
  watch->timeout->set(std::chrono::milliseconds(request.timeout_ms()));
}

void Watches::add_by_name(const std::shared_ptr<Client>& client, wire::Watch request) {
  const UserId owner = client->caller.user();
  const auto names = std::exchange(*request.mutable_names(), {});
  std::set<std::string> matched;
  for (const std::string& name : names) {
    for (const JobId id : jobs_named(leader_.state(), name)) {
      if (leader_.state().jobs.at(id).owner != owner) continue;
      request.add_jobs(raw(id));
      matched.insert(name);
    }
  }
  request.set_timeout_ms(0);
  archive_.query(client, [this, owner, names, matched, request](History& history) mutable -> Archive::Sequel {
    for (const std::string& name : names) {
      const auto batch = history.latest_batch(owner, name);
      if (batch.empty() && !matched.contains(name)) return sending(refusal("you have no job " + cited(name)));
      for (const JobId id : batch) request.add_jobs(raw(id));
    }
    return [this, request](const auto& asker) { add(asker, request); };
  });
}

void Watches::on_committed(const Effects& effects) {
  if (by_job_.empty()) return;
  const auto first_watching = [this](JobId job) {
    const auto entry = by_job_.lower_bound({job, nullptr});
    return entry != by_job_.end() && entry->first == job ? entry->second : nullptr;
  };
  for (const JobSummary& result : effects.changes.results) {
    const JobId job{result.id()};
    while (Watch* watch = first_watching(job)) {
      by_job_.erase({job, watch});
      watch->unfinished.erase(job);
      watch->finished.push_back(result);
      if (watch->unfinished.empty() || watch->wants_each_task) answer(*watch);
    }
  }
  const auto wake = [this](JobId job, bool Watch::* wish) {
    std::vector<Watch*> woken;
    for (auto entry = by_job_.lower_bound({job, nullptr}); entry != by_job_.end() && entry->first == job; ++entry) {
      if (entry->second->*wish) woken.push_back(entry->second);
    }
    for (Watch* watch : woken) answer(*watch);
  };
  for (const auto* attempts : {&effects.changes.attempts, &effects.changes.late_attempts}) {
    for (const AttemptRecord& attempt : *attempts) {
      if (attempt.decisive()) wake(JobId{attempt.id().job()}, &Watch::wants_each_task);
    }
  }
  for (const auto& [key, attempt] : effects.changes.live_attempts) {
    if (attempt) wake(key.job, &Watch::wants_a_start);
  }
  for (const JobId job : effects.parked) {
    while (Watch* watch = first_watching(job)) answer(*watch);
  }
}

void Watches::answer(Watch& watch) {
  const auto client = watch.client.lock();
  const auto keep_until_done = std::move(client->pending);
  const auto reply = std::make_shared<wire::Reply>();
  wire::Summaries& summaries = *reply->mutable_summaries();
  for (JobSummary& result : watch.finished) *summaries.add_jobs() = std::move(result);
  for (const JobId id : watch.unfinished) {
    if (const auto job = leader_.state().jobs.find(id); job != leader_.state().jobs.end()) {
      *summaries.add_jobs() = summary_of(leader_.state(), job->second);
    } else {
      watch.in_history.push_back(id);
    }
  }
  if (watch.in_history.empty()) return reply_after_commit(leader_, client, std::move(*reply));
  archive_.query(client, [reply, ids = std::move(watch.in_history)](History& history) {
    for (JobSummary& result : history.results(ids)) *reply->mutable_summaries()->add_jobs() = std::move(result);
    return [reply](const auto& asker) { asker->reply(*reply); };
  });
}

}  // namespace nightjar
