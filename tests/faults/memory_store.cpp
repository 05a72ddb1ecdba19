#include "tests/faults/memory_store.hpp"

#include "policies/policy_file.hpp"

namespace nightjar {
namespace {

template <class Map>
void overlay(Map& stored, const Map& changed) {
  for (const auto& [key, value] : changed) stored[key] = value;
  std::erase_if(stored, [](const auto& entry) { return !entry.second; });
}

}  // namespace

void add_to_store(Changes& stored, const Changes& changes) {
  for (const auto& [id, job] : changes.jobs) stored.jobs[id] = job;
  for (const auto& [name, window] : changes.windows) stored.windows[name] = window;
  stored.policies.append_range(changes.policies);
  stored.usage.append_range(changes.usage);
  stored.attempts.append_range(changes.attempts);
  stored.receipts.append_range(changes.receipts);
  stored.events.append_range(changes.events);
  overlay(stored.progress, changes.progress);
  overlay(stored.pasts, changes.pasts);
  overlay(stored.live_attempts, changes.live_attempts);
  for (const auto& [name, facts] : changes.hosts) stored.hosts[name] = facts;
  for (const auto& [name, membership] : changes.memberships) stored.memberships[name] = membership;
  overlay(stored.invitations, changes.invitations);
  overlay(stored.maintenance, changes.maintenance);
  overlay(stored.applications, changes.applications);
  stored.stored_results.append_range(changes.stored_results);
  for (const AttemptRecord& late : changes.late_attempts) {
    std::erase_if(stored.attempts, [&](const AttemptRecord& each) { return key_of(each.id()) == key_of(late.id()); });
    stored.attempts.push_back(late);
  }
  if (changes.drop_receipts_before)
    std::erase_if(stored.receipts, [&](const Receipt& each) { return each.at < *changes.drop_receipts_before; });
}

void load_engine(const Changes& stored, std::optional<Engine>& engine, Time now) {
  Snapshot snapshot;
  for (const auto& [id, job] : stored.jobs) {
    snapshot.last_job = JobId{job.id()};
    const auto progress = stored.progress.find(snapshot.last_job);
    if (progress != stored.progress.end())
      snapshot.jobs.push_back({job.SerializeAsString(), progress->second->SerializeAsString()});
  }
  if (!snapshot.jobs.empty()) snapshot.blobs = {{"s", "true"}, {"e", ""}};
  for (const auto& [key, past] : stored.pasts) snapshot.pasts[key] = *past;
  for (const auto& [key, attempt] : stored.live_attempts) snapshot.live_attempts.push_back(*attempt);
  for (const auto& [name, facts] : stored.hosts) snapshot.hosts.push_back(facts);
  for (const auto& [name, membership] : stored.memberships) snapshot.memberships.push_back(membership);
  for (const auto& [name, invitation] : stored.invitations) snapshot.invitations.push_back(*invitation);
  for (const auto& [name, outage] : stored.maintenance) snapshot.maintenance.push_back(*outage);
  for (const auto& [label, application] : stored.applications) snapshot.applications.push_back(*application);
  snapshot.receipts.assign_range(stored.receipts);
  for (const auto& [name, window] : stored.windows) snapshot.windows.push_back(window);
  snapshot.usage = stored.usage;
  if (!stored.policies.empty()) snapshot.policy = stored.policies.back();
  Policy policy = parse_policy(snapshot.policy.text(), "policy.yaml");
  engine.emplace(std::move(snapshot), std::move(policy), now);
}

}  // namespace nightjar
