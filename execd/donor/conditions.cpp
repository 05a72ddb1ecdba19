#include <sys/resource.h>
#include <unistd.h>

#include <boost/filesystem.hpp>

#include "core/text.hpp"
#include "execd/donor/owner_watch.hpp"
#include "wire/spawn.hpp"
#include "wire/worker.hpp"

namespace nightjar {
namespace {

using namespace std::chrono_literals;
using Kind = Observation::Kind;
namespace fs = boost::filesystem;

std::string content_of(const fs::path& path) { return std::string(trim(read_file(path.string()).value_or(""))); }

// The number after that label.
double figure_in(const std::string& text, std::string_view label) {
  const auto place = text.find(label);
  return place == std::string::npos ? 0 : std::strtod(&text[place + label.size()], nullptr);
}

// Tasks are niced, and the kernel counts their time apart.
double seconds_of_other_programs() {
  rusage own{};
  getrusage(RUSAGE_SELF, &own);
  return figure_in(content_of("/proc/stat"), "cpu ") / static_cast<double>(sysconf(_SC_CLK_TCK)) -
         static_cast<double>(own.ru_utime.tv_sec) - static_cast<double>(own.ru_utime.tv_usec) / 1e6;
}

Observation memory() {
  constexpr double most_stalled_percent = 10;
  constexpr double least_available = 0.05;
  const std::string table = content_of("/proc/meminfo");
  const double available = figure_in(table, "MemAvailable:") / std::max(1.0, figure_in(table, "MemTotal:"));
  const double stalled = figure_in(content_of("/proc/pressure/memory"), "some avg10=");
  return {MEMORY_PRESSURE, Kind::reading,
          available < least_available || stalled > most_stalled_percent ? "it is short of memory" : "",
          formatted("{:.0f}% available; programs wait for it {:.0f}% of the time", 100 * available, stalled)};
}

Observation battery() {
  boost::system::error_code missing;
  for (const fs::path& supply : fs::directory_iterator("/sys/class/power_supply", missing)) {
    // A mouse has a battery too.
    if (content_of(supply / "type") == "Battery" && content_of(supply / "scope") != "Device" &&
        content_of(supply / "status") == "Discharging") {
      return {BATTERY, Kind::reading, "it runs on its battery", "discharging"};
    }
  }
  return {BATTERY, Kind::reading, "", "on mains power"};
}

class Logins {
 public:
  void look(const Observer& observe) {
    std::vector<std::string> now;
    boost::system::error_code missing;
    for (const fs::path& file : fs::directory_iterator("/run/systemd/sessions", missing)) {
      if (!file.has_extension()) now.push_back(file.filename().string());
    }
    const std::string listing = now.empty() ? "" : describe(now);
    int people = 0;
    int screens = 0;
    int locked = 0;
    std::string objection = !now.empty() && !listing.contains("Id=") ? "its logins cannot be seen: loginctl fails" : "";
    std::map<std::string_view, std::string_view> session;
    std::set<std::string> ids;
    for (const auto line : split(listing, '\n')) {
      if (!line.empty()) session[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
      if (!line.empty() || session.empty()) continue;
      auto done = std::exchange(session, {});
      const bool has_screen = done["Type"] == "x11" || done["Type"] == "wayland";
      if (done["Class"] != "user" || (!has_screen && done["Type"] != "tty")) continue;
      ++people;
      screens += has_screen ? 1 : 0;
      locked += has_screen && done["LockedHint"] == "yes" ? 1 : 0;
      if (!known_.contains(*ids.emplace(done["Id"]).first)) observe({LOGINS, Kind::sign, "someone has logged in"});
      // Its keys pass through no device here.
      if (has_screen && done["Seat"].empty() && done["LockedHint"] != "yes" && done["IdleHint"] != "yes")
        objection = "a remote desktop is in use";
    }
    known_ = std::move(ids);
    observe({LOGINS, screens > 0 && locked == screens ? Kind::locked : Kind::unlocked});
    observe({LOGINS, Kind::reading, objection,
             formatted("{}; {} of {} locked", counted(static_cast<std::size_t>(people), "login"), locked,
                       counted(static_cast<std::size_t>(screens), "screen"))});
  }

 private:
  static std::string describe(std::vector<std::string> sessions) {
    const auto programs = find_programs("loginctl");
    if (programs.empty()) return "";
    sessions.insert(sessions.begin(),
                    {"show-session", "-pId", "-pType", "-pClass", "-pSeat", "-pLockedHint", "-pIdleHint"});
    return output_of({.program = programs.front(), .arguments = sessions}) + '\n';
  }

  std::set<std::string> known_;
};

}  // namespace

void watch_conditions(const std::stop_token& stop, const std::atomic<double>& max_load, const Observer& observe) {
  constexpr int looks_for_each_at_logins = 5;
  Logins logins;
  double used = seconds_of_other_programs();
  double earlier_load = 0;
  Duration measured_at = since_boot() - 1s;
  for (int look = 0; look == 0 || rest(stop, 2s); ++look) {
    const double before = std::exchange(used, seconds_of_other_programs());
    const Duration since = std::exchange(measured_at, since_boot());
    const double load = std::max(0.0, (used - before) / seconds(measured_at - since));
    // Twice in a row, so that a cron job does not count.
    const bool is_busy = std::min(load, std::exchange(earlier_load, load)) > max_load;
    observe({OTHER_LOAD, Kind::reading, is_busy ? "other programs keep it busy" : "",
             formatted("{:.2f} cores busy", earlier_load)});
    observe(memory());
    observe(battery());
    try {
      if (look % looks_for_each_at_logins == 0) logins.look(observe);
    } catch (const std::runtime_error& error) {
      observe({LOGINS, Kind::reading, formatted("its logins cannot be seen: {}", error.what())});
    }
  }
}

}  // namespace nightjar
