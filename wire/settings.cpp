#include "wire/settings.hpp"

#include <fcntl.h>
#include <yaml-cpp/yaml.h>

#include "core/text.hpp"
#include "wire/unix_socket.hpp"

namespace nightjar {
namespace {

constexpr int folder_format = 1;

}  // namespace

Settings load_settings(const ClusterFolder& folder) {
  try {
    const YAML::Node file = YAML::Load(read_all(open_file(folder.settings(), O_RDONLY).get()));
    if (file["format"].as<int>() > folder_format) {
      throw std::runtime_error(folder.path() + " was made by a newer Nightjar; upgrade this one");
    }
    return {file["host"].as<std::string>(), file["slots"].as<std::uint32_t>(), file["scratch"].as<std::string>(),
            file["database"].as<std::string>("")};
  } catch (const YAML::Exception& error) {
    throw std::runtime_error(formatted("{}: {}", folder.settings(), error.what()));
  }
}

void save_settings(const ClusterFolder& folder, const Settings& settings) {
  YAML::Node file;
  file["format"] = folder_format;
  file["host"] = settings.host;
  file["slots"] = settings.slots;
  file["scratch"] = settings.scratch;
  if (!settings.database.empty()) file["database"] = settings.database;
  // Private, since a database's URL may hold a password.
  replace_file(folder.settings(), "# Kept by `nightjar up`, whose options change it.\n" + YAML::Dump(file) + "\n",
               0600);
}

DatabaseAddress::DatabaseAddress(const ClusterFolder& folder, const Settings& settings) : text_(settings.database) {
  if (!text_.empty()) return;
  socket_folder_ = Fd(checked(open(folder.database().c_str(), O_PATH | O_DIRECTORY), folder.database()));
  text_ = formatted("host={} port=5432 user=nightjar dbname=postgres", short_path(socket_folder_));
}

}  // namespace nightjar
