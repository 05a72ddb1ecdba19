#include "core/refusal.hpp"

#include "core/text.hpp"

namespace nightjar {
namespace {

std::string quantity(const Refusal& refusal, const std::string& amount) {
  if (refusal.subject() == "slots") return amount + (amount == "1" ? " slot" : " slots");
  return formatted("{} of {}", amount, refusal.subject());
}

std::string describe_dependency(const Refusal& refusal) {
  std::string text = "it waits for job " + refusal.subject();
  if (refusal.wanted() != "1") append(text, " (one of {} unfinished jobs that it depends on)", refusal.wanted());
  if (!refusal.available().empty()) append(text, ", which is in error: {}", refusal.available());
  return text;
}

}  // namespace

std::string describe(const Refusal& refusal) {
  const std::string& host = refusal.host();
  switch (refusal.rule()) {
    case Refusal::HELD:
      return "it is held";
    case Refusal::DEPENDENCY:
      return describe_dependency(refusal);
    case Refusal::START_TIME:
      return formatted("it may not start before {} (-a)", refusal.wanted());
    case Refusal::TASK_LIMIT:
      return formatted("it may run only {} of its tasks at once (-tc)", refusal.available());
    case Refusal::IN_ERROR:
      return "it is in error: " + refusal.available();
    case Refusal::NO_HOSTS:
      return "no host has any slots";
    case Refusal::HOST_AWAY:
      return refusal.available().empty() ? formatted("the host {} is not connected", host)
                                         : formatted("the host {} is set aside: {}", host, refusal.available());
    case Refusal::ATTRIBUTE:
      return formatted("no host can run it: it needs {}={}, and {} has {}", refusal.subject(), refusal.wanted(), host,
                       refusal.available());
    case Refusal::TOO_LARGE:
      return formatted("no host can run it: it needs {}, and {} has {} in all", quantity(refusal, refusal.wanted()),
                       host, refusal.available());
    case Refusal::BUSY:
      return formatted("it needs {}, and {} has {} free", quantity(refusal, refusal.wanted()), host,
                       refusal.available());
    case Refusal::RESERVED:
      return formatted("the room on {} is kept for a larger job that is ahead of it", host);
    case Refusal::STOPPING:
      return "the cluster is being stopped";
    default:
      return "this version of the commands does not know the reason";
  }
}

std::string remedy(const Refusal& refusal) {
  switch (refusal.rule()) {
    case Refusal::HELD:
      return formatted("Release it with `qrls {}`.", refusal.subject());
    case Refusal::DEPENDENCY:
      return refusal.available().empty() ? "" : formatted("See `nightjar why {}`.", refusal.subject());
    case Refusal::IN_ERROR:
      return formatted("Mend the cause and run `qmod -cj {0}`, or delete it with `qdel {0}`.", refusal.subject());
    case Refusal::NO_HOSTS:
      return "An administrator can give this host some with `nightjar up --slots N`.";
    case Refusal::HOST_AWAY:
      return refusal.available().empty() ? "An administrator can bring it back with `nightjar up`." : "";
    case Refusal::ATTRIBUTE:
    case Refusal::TOO_LARGE:
      return "Submit it again with a request that a host can meet.";
    case Refusal::RESERVED:
      return "A job whose -l h_rt shows that it will end in time may pass.";
    default:
      return "";
  }
}

}  // namespace nightjar
