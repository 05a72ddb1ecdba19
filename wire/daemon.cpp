#include "wire/daemon.hpp"

#include <fcntl.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <boost/json.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <boost/program_options.hpp>
#include <csignal>
#include <iostream>
#include <mutex>

#include "core/text.hpp"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

// By copying, since the daemon may not be able to make files there, and its children write to the same one.
struct RotatedLog {
  Fd current;
  Fd previous;

  void rotate_if_full() const {
    constexpr off_t full = 16 << 20;
    if (lseek(current.get(), 0, SEEK_END) < full || ftruncate(previous.get(), 0) < 0) return;
    off_t copied = 0;
    lseek(previous.get(), 0, SEEK_SET);
    while (sendfile(previous.get(), current.get(), &copied, full) > 0) continue;
    std::ignore = ftruncate(current.get(), 0);
  }
};

std::vector<RotatedLog>& rotated_logs() {
  static std::vector<RotatedLog> logs;
  return logs;
}

void write_log(spdlog::level::level_enum level, std::string_view message, LogFields fields = {}) {
  const auto quoted = [](std::string_view text) {
    return boost::json::serialize(
        boost::json::string_view(boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size())));
  };
  std::string line = quoted(message);
  for (const auto& [name, value] : fields) {
    if (!value.empty()) append(line, R"(,"{}":{})", name, quoted(value));
  }
  static std::mutex turn;
  const std::lock_guard lock(turn);
  for (const RotatedLog& log : rotated_logs()) log.rotate_if_full();
  spdlog::default_logger()->log(level, spdlog::string_view_t(line));
}

}  // namespace

int daemon_main(int argc, char** argv, const std::string& part, const std::function<void(const ClusterFolder&)>& body) {
  namespace po = boost::program_options;
  spdlog::set_default_logger(spdlog::stderr_logger_mt(part));
  spdlog::set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","part":"%n","message":%v})",
                      spdlog::pattern_time_type::utc);
  try {
    std::string given;
    po::options_description options("nightjar-" + part + " is started by `nightjar up`");
    options.add_options()("dir", po::value(&given), "the cluster's folder")("help", "print this text");
    po::variables_map values;
    po::store(po::parse_command_line(argc, argv, options), values);
    po::notify(values);
    if (values.count("help") > 0) {
      std::cout << options;
      return 0;
    }

    const auto folder = ClusterFolder::to_manage(given);
    const Fd lock = open_file(folder.lock_file(part), O_WRONLY | O_CREAT);
    checked(lockf(lock.get(), F_LOCK, 0), "lock");  // A killed predecessor may take a moment to let go.
    std::signal(SIGPIPE, SIG_IGN);
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);

    rotate_too(folder.log_file(part));
    log_info(formatted("nightjar-{} {} starts", part, NIGHTJAR_VERSION));
    body(folder);
    return 0;
  } catch (const std::exception& error) {
    write_log(spdlog::level::err, error.what());
    return dynamic_cast<const NameTaken*>(&error) != nullptr ? exit_name_taken : exit_for_good;
  }
}

void log_info(const std::string& message, LogFields fields) { write_log(spdlog::level::info, message, fields); }

void log_warning(const std::string& message) { write_log(spdlog::level::warn, message); }

void rotate_too(const std::string& path) {
  rotated_logs().push_back({open_file(path, O_RDWR | O_CREAT), open_file(path + ".1", O_WRONLY | O_CREAT)});
}

std::string readable_log_line(std::string_view line) {
  boost::json::error_code error;
  const boost::json::value parsed = boost::json::parse(line, error);
  const auto field = [&](std::string_view pointer) {
    const auto* const value = parsed.find_pointer(pointer, error);
    return value != nullptr && value->is_string() ? std::string_view(value->get_string()) : "";
  };
  return field("/message").empty() ? std::string(line)
                                   : formatted("{} {}: {}", field("/time"), field("/level"), field("/message"));
}

}  // namespace nightjar
