// A job's name and task number choose the host, so that work which is run again finds its files cached. Each host
// draws a lot for each task, so adding or losing one moves only its own share.

#include <functional>
#include <string>

#include "policies/plugin.hpp"

namespace nightjar {
namespace {

class Hash final : public Placement {
 public:
  [[nodiscard]] double score(const Contender& job, const Offer& offer) const override {
    const std::string lot = std::string(job.name) + '\n' + std::to_string(job.task) + '\n' + offer.host;
    return static_cast<double>(std::hash<std::string>()(lot));
  }
};

}  // namespace

Placement* make_hash() { return new Hash; }

}  // namespace nightjar
