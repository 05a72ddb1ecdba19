// The host that is expected to finish the task first, counting its speed, the files that it lacks, and the chance that
// its owner comes back meanwhile.

#include <cmath>

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Forecast final : public Placement {
 public:
  [[nodiscard]] double score(const Contender& job, const Offer& offer) const override {
    constexpr double bytes_per_second = 50e6;
    constexpr double usual_task_seconds = 600;
    const double work = job.work_seconds > 0     ? job.work_seconds
                        : job.requested_time > 0 ? job.requested_time
                                                 : usual_task_seconds;
    const double time = work / offer.speed + offer.missing_bytes / bytes_per_second;
    // An interruption costs about a second run, and the wait until it is clear that the first is lost.
    const double risk = 1 - std::exp(-time / (offer.available_seconds + 1));
    return time + risk * (work + usual_task_seconds);
  }
};

}  // namespace

Placement* make_forecast() { return new Forecast; }

}  // namespace nightjar
