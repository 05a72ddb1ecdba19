#include "web/assets.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/filesystem.hpp>

#include "core/text.hpp"

namespace nightjar {

Assets::Assets() {
  for (const auto& entry : boost::filesystem::directory_iterator(program_folder() + "/../share/nightjar/console"))
    files_[entry.path().filename().string()] = open_file(entry.path().string(), O_RDONLY);
}

std::string Assets::read(const std::string& name) const {
  const int file = files_.at(name).get();
  std::string content(static_cast<std::size_t>(lseek(file, 0, SEEK_END)), '\0');
  content.resize(static_cast<std::size_t>(checked(pread(file, content.data(), content.size(), 0), name)));
  return content;
}

bool Assets::serve(Exchange& exchange, const std::string& name) const {
  const std::map<std::string, std::string> types{
      {"html", "text/html"}, {"css", "text/css"}, {"js", "text/javascript"}, {"svg", "image/svg+xml"}};
  const auto type = types.find(name.substr(name.rfind('.') + 1));
  if (!files_.contains(name) || type == types.end()) return false;
  const std::string content = read(name);
  const std::string tag = formatted(R"("{:x}")", std::hash<std::string>()(content));
  const bool is_known = exchange.header("If-None-Match") == tag;
  exchange.begin(is_known ? 304 : 200, type->second + "; charset=utf-8");
  exchange.set_header("Cache-Control", "no-cache");
  exchange.set_header("ETag", tag);
  if (!is_known) exchange.write(content);
  return true;
}

}  // namespace nightjar
