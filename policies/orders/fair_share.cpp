// Whoever has used least of their share goes first: between projects, and then between a project's users.

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class FairShare final : public Order {
 public:
  [[nodiscard]] Rank rank(const Contender& job) const override {
    const double by_user = job.user_usage / job.user_share;
    // Outside any project, a user stands beside the projects.
    const double by_project = *job.project != 0 ? job.project_usage / job.project_share : by_user;
    return {by_project, by_user, static_cast<double>(job.priority_gap)};
  }
};

}  // namespace

Order* make_fair_share() { return new FairShare; }

}  // namespace nightjar
