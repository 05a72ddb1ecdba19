#include "execd/host_facts.hpp"

#include <unistd.h>

#include <array>
#include <set>

#include "core/text.hpp"

namespace nightjar {
namespace {

// Records are not synced, so they can be trusted to be complete only within one boot, and only in the folder that
// they were written to.
std::string incarnation(const ClusterFolder& folder) {
  const std::string path = folder.shepherds() + "/identity";
  if (!file_exists(path)) replace_file(path, random_name(), 0600);
  return boot_id() + ' ' + read_file(path).value();
}

// How many different sets of processors a file of the topology names.
std::uint32_t count_units(std::uint32_t processors, const char* file) {
  std::set<std::string> units;
  for (std::uint32_t cpu = 0; cpu < processors; ++cpu) {
    units.insert(read_file(formatted("/sys/devices/system/cpu/cpu{}/topology/{}", cpu, file)).value_or(""));
  }
  return static_cast<std::uint32_t>(units.size());
}

}  // namespace

HostLoad measure_load() {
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
  return load;
}

HostFacts gather_host_facts(const ClusterFolder& folder, const Settings& settings) {
  HostFacts facts;
  facts.set_name(settings.host);
  facts.set_slots(settings.slots);
  facts.set_memory_bytes(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
  facts.set_processors(static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN)));
  facts.set_sockets(count_units(facts.processors(), "package_cpus_list"));
  facts.set_cores(count_units(facts.processors(), "core_cpus_list"));
  facts.set_arch(architecture());
  facts.set_incarnation(incarnation(folder));
  return facts;
}

}  // namespace nightjar
