#include "core/chunk.hpp"

namespace nightjar {

void for_each_point(LiveAttempt attempt, const std::function<void(LiveAttempt&)>& visit) {
  if (attempt.points_size() < 2) return visit(attempt);
  google::protobuf::RepeatedPtrField<Point> points;
  points.Swap(attempt.mutable_points());
  for (Point& point : points) {
    LiveAttempt alone = attempt;
    *alone.mutable_id() = point.id();
    alone.set_restarted(point.restarted());
    *alone.add_points() = std::move(point);
    visit(alone);
  }
}

void for_each_outcome(const AttemptId& first, Outcome& outcome,
                      const std::function<void(const AttemptId&, Outcome&)>& visit) {
  google::protobuf::RepeatedPtrField<AttemptReport> followers;
  followers.Swap(outcome.mutable_followers());
  visit(first, outcome);
  for (AttemptReport& follower : followers) visit(follower.id(), *follower.mutable_outcome());
  followers.Swap(outcome.mutable_followers());
}

}  // namespace nightjar
