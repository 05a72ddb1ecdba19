#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "wire/event_loop.hpp"
#include "wire/host.pb.h"
#include "wire/processes.hpp"
#include "wire/settings.hpp"

namespace nightjar {

// Measures the host's load at intervals, and asks the site's load sensors. As in Grid Engine, a sensor stays running,
// and answers each empty line with "begin", lines of HOST:NAME:VALUE, and "end".
class Sensors {
 public:
  Sensors(EventLoop& loop, ClusterFolder folder, Settings settings, std::function<void(const HostLoad&)> on_load);

  void follow(const wire::Terms& terms);
  [[nodiscard]] HostLoad load() const;

 private:
  struct Sensor {
    Sensor() = default;
    Sensor(const Sensor&) = delete;
    Sensor& operator=(const Sensor&) = delete;
    ~Sensor() { stop(); }
    void stop();

    std::optional<ProcessInfo> process;
    Fd input;
    std::shared_ptr<void> output;
    std::string line;
    std::optional<Duration> asked_at;  // While it owes an answer.
    std::map<std::string, std::string> coming;
    std::map<std::string, std::string> values;
    std::string trouble;
  };

  void poll();
  void start(const std::string& name, Sensor& sensor);
  void read(const std::string& name, std::string_view bytes);
  void take_line(Sensor& sensor, std::string_view line);
  void fail(const std::string& name, Sensor& sensor, const std::string& trouble);

  EventLoop& loop_;
  ClusterFolder folder_;
  Settings settings_;
  std::function<void(const HostLoad&)> on_load_;
  std::unique_ptr<Timer> timer_;
  Duration interval_{};
  std::map<std::string, Sensor> sensors_;
};

}  // namespace nightjar
