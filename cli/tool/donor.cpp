// What a donor's owner runs: nightjar donor and nightjar snooze.

#include "cli/client/connection.hpp"
#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/input_error.hpp"

namespace nightjar {
namespace {

wire::DonorStatus ask(const Invocation& invocation, std::optional<Duration> snooze) {
  wire::Request request;
  snooze ? request.mutable_ask_donor()->set_snooze_us(snooze->count()) : void(request.mutable_ask_donor());
  try {
    return Connection(invocation.folder_to_use(), std::chrono::seconds(2)).ask(request).donor();
  } catch (const Unreachable&) {
    throw std::runtime_error("Nightjar is not running on this machine, so no work runs here");
  }
}

std::string bytes_text(std::uint64_t bytes) { return format_bytes(static_cast<Bytes>(bytes)); }

std::string response_text(const DonorTerms& terms) {
  switch (terms.on_owner()) {
    case DonorTerms::NICE:
      return "tasks go on, using only what you leave";
    case DonorTerms::SUSPEND:
      return "tasks freeze at once, and leave after " + format_duration(Duration{terms.evict_after_us()});
    case DonorTerms::CHECKPOINT:
      return "tasks save their work and leave";
    default:
      return "tasks leave at once";
  }
}

void print_task(const wire::DonorStatus::Task& task) {
  print("  {} (job {}.{}) for {}{}: {}, here since {}, with {} of memory\n", printable(task.name()), task.id().job(),
        task.id().task(), printable(task.owner()), task.project().empty() ? "" : " of " + printable(task.project()),
        task.state(), format_local_time(time_of(task.since_us()), "%a %H:%M"),
        bytes_text(task.usage().resident_bytes()));
  if (!task.has_application()) return;
  const Application& application = task.application();
  print("    {}\n",
        trim(printable(formatted("{}: {} {}", application.name(), application.description(), application.link()))));
}

}  // namespace

int run_donor(const Invocation& invocation) {
  const wire::DonorStatus status = ask(invocation, std::nullopt);
  if (invocation.has("json")) {
    print("{}\n", to_json(status));
    return 0;
  }
  const Availability& offer = status.availability();
  if (offer.slots() > 0 || offer.reason().empty()) {
    print("{} offers {} of its {}{}.\n", status.host(), offer.slots(), counted(status.slots(), "slot"),
          offer.reason().empty() ? "" : ": " + offer.reason());
  } else {
    print("{} takes no work: {}.\n", status.host(), printable(offer.reason()));
  }
  if (status.snoozed_until_us() != 0)
    print("Snoozed until {}; `nightjar snooze off` ends that.\n",
          format_local_time(time_of(status.snoozed_until_us()), "%a %H:%M"));
  print("\nTasks:{}\n", status.tasks().empty() ? " none" : "");
  std::ranges::for_each(status.tasks(), print_task);
  print("\nSensors:\n");
  for (const auto& sensor : status.sensors()) print("  {:<10} {}\n", sensor.name(), printable(sensor.reading()));
  const DonorTerms& terms = status.terms();
  if (terms.group().empty()) return 0;
  const Caps& caps = status.caps();
  print("\nTerms of the group {}:\n  When you use this machine, {}.\n", printable(terms.group()), response_text(terms));
  if (terms.on_owner() != DonorTerms::NICE)
    print("  They resume when it has been idle for {}.\n", format_duration(Duration{terms.idle_after_us()}));
  print("  They may have {} of memory and {} of disk{}. Their priority is {}.\n", bytes_text(caps.memory_bytes()),
        bytes_text(caps.disk_bytes()),
        caps.bytes_per_second() == 0 ? "" : formatted(", and move {} a second", bytes_text(caps.bytes_per_second())),
        status.priority());
  print("  `nightjar snooze 2h` stops them, for up to {} at a time.\n",
        format_duration(Duration{terms.max_snooze_us()}));
  return 0;
}

int run_snooze(const Invocation& invocation) {
  const std::string& word = invocation.only_operand("time, such as 2h, or `off`");
  const auto span = lower_case(word) == "off" ? Duration{} : parse_duration(word);
  if (!span || *span < Duration{} || is_digits(word))
    throw InputError(cited(word) + " is neither a time such as 2h or 30m, nor `off`");
  const wire::DonorStatus status = ask(invocation, span);
  const Duration most{status.terms().max_snooze_us()};
  if (invocation.has("json")) {
    print("{}\n", to_json(status));
  } else if (status.snoozed_until_us() != 0) {
    print("{} takes no work until {}{}.\n", status.host(),
          format_local_time(time_of(status.snoozed_until_us()), "%a %H:%M:%S"),
          most > Duration{} && *span > most
              ? formatted(", since a snooze may last {} at most (max_snooze)", format_duration(most))
              : "");
  } else if (*span > Duration{}) {
    throw InputError("the policy allows no snoozing here (max_snooze)");
  } else {
    print("{} is not snoozed.\n", status.host());
  }
  return 0;
}

}  // namespace nightjar
