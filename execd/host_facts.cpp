#include "execd/host_facts.hpp"

#include <sys/utsname.h>
#include <unistd.h>

namespace nightjar {
namespace {

// In Grid Engine's spelling.
std::string architecture() {
  utsname names{};
  checked(uname(&names), "uname");
  const std::string machine = static_cast<const char*>(names.machine);
  return "lx-" + (machine == "x86_64" ? "amd64" : machine == "aarch64" ? "arm64" : machine);
}

// Records are not synced, so they can be trusted to be complete only within one boot, and only in the folder that
// they were written to.
std::string incarnation(const ClusterFolder& folder) {
  const std::string path = folder.shepherds() + "/identity";
  if (!file_exists(path)) replace_file(path, random_name(), 0600);
  return boot_id() + ' ' + read_file(path).value();
}

}  // namespace

HostFacts gather_host_facts(const ClusterFolder& folder, const Settings& settings) {
  HostFacts facts;
  facts.set_name(settings.host);
  facts.set_slots(settings.slots);
  facts.set_memory_bytes(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)));
  facts.set_processors(static_cast<std::uint32_t>(sysconf(_SC_NPROCESSORS_ONLN)));
  facts.set_arch(architecture());
  facts.set_incarnation(incarnation(folder));
  return facts;
}

}  // namespace nightjar
