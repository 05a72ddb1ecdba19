#pragma once

#include "cli/client/connection.hpp"
#include "cli/client/json_values.hpp"
#include "core/ids.hpp"
#include "core/input_error.hpp"
#include "policies/strategies.hpp"
#include "web/assets.hpp"
#include "web/places.hpp"

namespace nightjar {

// A request of the REST interface, as its handler sees it. Functions throw InputError.
struct Call {
  Exchange& http;
  Connection connection;
  wire::Self self;
  std::vector<std::string> operands;  // What stands for each * of the route.
  const Assets& assets;
  const PluginFinder& plugins;
  Places& places;

  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::int64_t number(const std::string& name, std::int64_t otherwise, std::int64_t least,
                                    std::int64_t most) const;
  [[nodiscard]] std::uint32_t limit() const;
  // The place of its value among the choices, of which the first is the default.
  [[nodiscard]] std::size_t choice(const std::string& name, const std::vector<std::string>& choices) const;

  // Of the first operand.
  [[nodiscard]] JobDetail job();
  // The same, if the caller may see its private parts.
  [[nodiscard]] JobDetail own_job();
  // The second operand, if that is one of the job's tasks.
  [[nodiscard]] TaskNumber task_of(const JobRecord& job) const;

  // No body counts as an empty object. It may have only those keys.
  [[nodiscard]] json::object body(const std::vector<std::string>& keys);
  // With the client's idempotency key, if it gave one.
  [[nodiscard]] wire::Request change(const std::string& key_in_body = {}) const;

  void answer(std::string_view json_text, unsigned status = 200);
  void answer_with(const json::value& value, unsigned status = 200) { answer(json::serialize(value), status); }
  // As a file to save.
  void attach(std::string_view content_type, std::string_view name);
};

[[nodiscard]] std::optional<std::string> text_field(const json::object& object, std::string_view key);
[[nodiscard]] const json::array& list_field(const json::object& object, std::string_view key);
void check_keys(const json::object& object, const std::vector<std::string>& keys);

struct Route {
  std::string_view method;
  std::string_view path;
  std::vector<std::string> parameters;
  void (*handle)(Call&);
  Duration patience = std::chrono::seconds(10);  // With the scheduler.
};

[[nodiscard]] std::vector<Route> job_routes();
[[nodiscard]] std::vector<Route> output_routes();
[[nodiscard]] std::vector<Route> cluster_routes();
[[nodiscard]] std::vector<Route> policy_routes();
void submit_job(Call& call);
void write_metrics(Call& call);

}  // namespace nightjar
