#include "execd/host_facts.hpp"

#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <boost/filesystem/directory.hpp>
#include <map>

#include "core/text.hpp"
#include "wire/network.hpp"
#include "wire/spawn.hpp"

namespace nightjar {
namespace {

// Records are not synced, so they can be trusted to be complete only within one boot, and only in the folder that
// they were written to.
std::string incarnation(const ClusterFolder& folder) {
  const std::string path = folder.shepherds() + "/identity";
  if (!file_exists(path)) replace_file(path, random_name(), 0600);
  return boot_id() + ' ' + read_file(path).value();
}

HostFacts survey() {
  // hwloc's plugins are for devices, and take longer to load than all the rest.
  const std::string found = output_of({.program = program_folder() + "/nightjar-survey",
                                       .environment = {"HWLOC_PLUGINS_PATH=/nonexistent"},
                                       .errors = STDERR_FILENO});
  HostFacts facts;
  if (!facts.ParseFromString(found) || facts.processors() == 0)
    throw std::runtime_error("nightjar-survey could not tell what this machine has");
  return facts;
}

// By UUID, since CUDA numbers them in an order of its own. A container lists them all, but has only its own devices.
std::vector<std::string> nvidia_gpus() {
  std::map<int, std::string> by_minor;
  boost::system::error_code missing;
  for (const auto& entry : boost::filesystem::directory_iterator("/proc/driver/nvidia/gpus", missing)) {
    const std::string text = read_file((entry.path() / "information").string()).value_or("");
    std::map<std::string_view, std::string_view> fields;
    for (const auto line : split(text, '\n'))
      fields[line.substr(0, line.find(':'))] = trim(line.substr(line.find(':') + 1));
    const auto minor = parse_number<int>(fields["Device Minor"]);
    if (!minor || !file_exists(formatted("/dev/nvidia{}", *minor))) continue;
    by_minor[*minor] = is_plain_word(fields["GPU UUID"]) ? fields["GPU UUID"] : "";
  }
  std::vector<std::string> gpus;
  gpus.reserve(by_minor.size());
  for (const auto& [minor, uuid] : by_minor) gpus.push_back(uuid.empty() ? std::to_string(gpus.size()) : uuid);
  return gpus;
}

struct statvfs scratch_space(const Settings& settings) {
  struct statvfs space{};
  statvfs(settings.scratch.c_str(), &space);
  return space;
}

}  // namespace

HostLoad measure_load(const Settings& settings) {
  std::map<std::string, std::uint64_t> bytes;
  const std::string table = read_file("/proc/meminfo").value_or("");
  for (const auto line : split(table, '\n')) {
    if (const auto words = split_words(line); words.size() == 3)
      bytes[words[0]] = parse_number<std::uint64_t>(words[1]).value_or(0) * 1024;
  }
  std::array<double, 2> averages{};
  getloadavg(averages.data(), averages.size());
  HostLoad load;
  load.set_load_average(averages[1]);  // Over five minutes, as in Grid Engine.
  load.set_memory_used_bytes(bytes["MemTotal:"] - bytes["MemAvailable:"]);
  load.set_swap_bytes(bytes["SwapTotal:"]);
  load.set_swap_used_bytes(bytes["SwapTotal:"] - bytes["SwapFree:"]);
  const auto space = scratch_space(settings);
  load.set_scratch_free_bytes(space.f_bavail * space.f_frsize);
  return load;
}

HostFacts gather_host_facts(const ClusterFolder& folder, const Settings& settings) {
  HostFacts facts = survey();
  facts.set_name(settings.host);
  facts.set_slots(settings.slots);
  const auto gpus = settings.gpus.empty() ? nvidia_gpus() : parse_gpus(settings.gpus);
  if (!settings.is_donor) facts.mutable_gpus()->Assign(gpus.begin(), gpus.end());  // A sandbox has none.
  const auto space = scratch_space(settings);
  facts.set_scratch_bytes(space.f_blocks * space.f_frsize);
  if (!settings.is_member) {
    const auto addresses = Address::parse(settings.listen).as_seen_by_others();
    facts.mutable_scheduler_addresses()->Assign(addresses.begin(), addresses.end());
  }
  facts.set_release(NIGHTJAR_VERSION);
  facts.set_arch(architecture());
  facts.set_incarnation(incarnation(folder));
  return facts;
}

}  // namespace nightjar
