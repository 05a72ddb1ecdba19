#include "schedd/plugin_folder.hpp"

#include <dlfcn.h>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "wire/posix.hpp"
#include "wire/trust.hpp"

namespace nightjar {

PluginFinder plugins_in(std::string folder, std::uint32_t owner) {
  return [folder = std::move(folder), owner](const std::string& name) -> std::optional<PluginEntry> {
    const std::string file = formatted("{}/{}.so", folder, name);
    if (!file_exists(file)) return std::nullopt;
    if (const auto fault = why_untrusted(file, owner)) throw InputError(*fault);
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
