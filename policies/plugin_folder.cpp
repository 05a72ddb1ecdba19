#include <dlfcn.h>
#include <sys/stat.h>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "policies/strategies.hpp"

namespace nightjar {

PluginFinder plugins_in(std::string folder, std::uint32_t owner) {
  return [folder = std::move(folder), owner](const std::string& name) -> std::optional<PluginEntry> {
    const std::string file = formatted("{}/{}.so", folder, name);
    for (const std::string& path : {file, folder}) {
      struct stat status{};
      if (stat(path.c_str(), &status) < 0) return std::nullopt;
      if ((status.st_uid != 0 && status.st_uid != owner) || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
        throw InputError(path + " must belong to the cluster's owner, and be writable by nobody else");
      }
    }
    // Never closed, since a policy that names it may come back.
    void* const library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) throw InputError(dlerror());
    const auto* const entry = static_cast<const PluginEntry*>(dlsym(library, "nightjar_plugin"));
    if (entry == nullptr) throw InputError(file + " is not a Nightjar plugin");
    if (entry->interface_version != plugin_interface_version) {
      throw InputError(formatted("{} was built for version {} of the plugin interface, not {}; build it again", file,
                                 entry->interface_version, plugin_interface_version));
    }
    return *entry;
  };
}

}  // namespace nightjar
