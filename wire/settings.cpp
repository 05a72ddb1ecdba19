#include "wire/settings.hpp"

#include <fcntl.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "core/input_error.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "wire/unix_socket.hpp"

namespace nightjar {
namespace {

constexpr int folder_format = 1;

// So that libpq passes over standbys, and gives up on a dead server within seconds. They come first, so that the
// administrator's own win.
std::string with_failover_defaults(const std::string& database) {
  const std::vector<std::string> defaults{"target_session_attrs=read-write", "connect_timeout=3",
                                          "tcp_user_timeout=5000", "keepalives_idle=2", "keepalives_interval=1"};
  if (!database.starts_with("postgresql://") && !database.starts_with("postgres://"))
    return join(defaults, " ") + ' ' + database;
  const auto query = database.find('?');
  if (query == std::string::npos) return database + '?' + join(defaults, "&");
  return formatted("{}?{}&{}", database.substr(0, query), join(defaults, "&"), database.substr(query + 1));
}

}  // namespace

std::vector<std::string> parse_gpus(const std::string& text) {
  std::vector<std::string> gpus;
  const auto count = parse_number<std::size_t>(text);
  while (count && gpus.size() < std::min(*count, limits::devices + 1)) gpus.push_back(std::to_string(gpus.size()));
  for (const auto word : count ? std::vector<std::string_view>() : split(text, ',')) {
    if (!trim(word).empty()) gpus.emplace_back(trim(word));
  }
  if (gpus.size() > limits::devices || !std::ranges::all_of(gpus, is_plain_word) ||
      std::set(gpus.begin(), gpus.end()).size() < gpus.size()) {
    throw InputError(formatted("--gpus: {} is neither a count nor a list of devices such as 0,2", cited(text)));
  }
  return gpus;
}

Settings load_settings(const ClusterFolder& folder) {
  try {
    const YAML::Node file = YAML::Load(read_all(open_file(folder.settings(), O_RDONLY).get()));
    if (file["format"].as<int>() > folder_format) {
      throw std::runtime_error(folder.path() + " was made by a newer Nightjar; upgrade this one");
    }
    return {
        file["host"].as<std::string>(),         file["slots"].as<std::uint32_t>(), file["scratch"].as<std::string>(),
        file["database"].as<std::string>(""),   file["member"].as<bool>(false),    file["listen"].as<std::string>(""),
        file["port_is_chosen"].as<bool>(false), file["gpus"].as<std::string>(""),  file["cgroup"].as<std::string>(""),
        file["donor"].as<bool>(false),          file["store"].as<std::string>(""), file["http"].as<std::string>(""),
        file["http_is_chosen"].as<bool>(false), file["schema"].as<int>(0)};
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
  for (const auto& [key, value] : {std::pair("database", settings.database), std::pair("listen", settings.listen),
                                   std::pair("gpus", settings.gpus), std::pair("cgroup", settings.cgroup),
                                   std::pair("store", settings.store), std::pair("http", settings.http)}) {
    if (!value.empty()) file[key] = value;
  }
  if (!settings.is_member) file["schema"] = settings.schema;
  if (settings.is_member) file["member"] = true;
  if (settings.is_donor) file["donor"] = true;
  if (settings.port_is_chosen) file["port_is_chosen"] = true;
  if (settings.http_is_chosen) file["http_is_chosen"] = true;
  // Private, since a database's URL may hold a password.
  replace_file(folder.settings(), "# Kept by `nightjar up`, whose options change it.\n" + YAML::Dump(file) + "\n",
               0600);
}

DatabaseAddress::DatabaseAddress(const ClusterFolder& folder, const Settings& settings) : text_(settings.database) {
  if (!text_.empty()) {
    text_ = with_failover_defaults(text_);
    return;
  }
  socket_folder_ = Fd(checked(open(folder.database().c_str(), O_PATH | O_DIRECTORY), folder.database()));
  text_ = formatted("host={} port=5432 user=nightjar dbname=postgres", short_path(socket_folder_));
}

}  // namespace nightjar
