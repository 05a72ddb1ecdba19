// The cluster as a whole: sessions, figures, hosts, events and reports.

#include <yaml-cpp/yaml.h>

#include "cli/campaign/report.hpp"
#include "cli/client/requests.hpp"
#include "cli/client/watching.hpp"
#include "web/call.hpp"
#include "wire/certificates.hpp"
#include "wire/token_secret.hpp"

namespace nightjar {
namespace {

void show_session(Call& call) {
  call.answer_with({{"user", text(call.self.identity().name())},
                    {"operator", call.self.operates()},
                    {"read_only", call.self.read_only()},
                    {"expires_at", time_or_null(call.self.expires_us())},
                    {"version", NIGHTJAR_VERSION}});
}

void sign_in(Call& call) {
  const std::string secret = new_token_secret();
  wire::Request request;
  request.mutable_manage_tokens()->set_verb(wire::ManageTokens::EXCHANGE);
  request.mutable_manage_tokens()->mutable_token()->set_secret_hash(sha256(secret));
  const AccessToken token = call.connection.ask(request).tokens().tokens(0);
  call.answer_with({{"token", secret}, {"expires_at", time_or_null(token.expires_us())}}, 201);
}

void sign_out(Call& call) {
  wire::Request request;
  request.mutable_manage_tokens()->set_verb(wire::ManageTokens::SIGN_OUT);
  call.connection.ask(request);
  call.http.begin(204, "");
}

void show_overview(Call& call) {
  const auto span = parse_duration(call.text("span").value_or("1h"));
  if (!span) throw InputError("`span` takes a time such as 15m or 24h");
  call.answer(to_json(overview_of(call.connection, *span), status_without_hosts(call.connection)));
}

void list_queues(Call& call) {
  const auto parsed = [](const wire::Overview::Queue& queue) { return json::parse(to_json(queue)); };
  call.answer_with(json::object{{"queues", array_of(overview_of(call.connection).queues(), parsed)}});
}

void list_hosts(Call& call) {
  const std::size_t kind = call.choice("kind", {"all", "member", "donor"});
  const std::string wanted = lower_case(call.text("q").value_or(""));
  const auto has_text = [&](const std::string& name) { return lower_case(name).contains(wanted); };
  const std::string after = call.text("cursor").value_or("");
  const std::uint32_t limit = call.limit();
  json::array hosts;
  json::value next;
  for (const wire::ClusterStatus status = cluster_status(call.connection);
       const wire::HostStatus& host : status.hosts()) {
    const HostFacts& facts = host.facts();
    if (facts.name() <= after || (kind != 0 && facts.donor() != (kind == 2)) ||
        (!has_text(facts.name()) && std::ranges::none_of(facts.groups(), has_text)))
      continue;
    if (hosts.size() == limit) {
      next = hosts.back().at("name");
      break;
    }
    hosts.push_back(host_object(host));
  }
  call.answer_with({{"hosts", std::move(hosts)}, {"next", next}});
}

wire::HostStatus named_host(Call& call) {
  for (const wire::ClusterStatus status = cluster_status(call.connection);
       const wire::HostStatus& host : status.hosts()) {
    if (host.facts().name() == call.operands.at(0)) return host;
  }
  throw InputError(Fault::not_found, "there is no host " + cited(call.operands.at(0)));
}

void show_host(Call& call) { call.answer_with(host_object(named_host(call))); }

template <ManageHosts::Verb Verb>
void manage_host(Call& call) {
  wire::Request request = call.change();
  request.mutable_manage_hosts()->set_verb(Verb);
  request.mutable_manage_hosts()->add_hosts(named_host(call).facts().name());
  request.mutable_manage_hosts()->set_reason(text_field(call.body({"reason"}), "reason").value_or(""));
  call.connection.ask(request);
  show_host(call);
}

void stream_events(Call& call) {
  call.http.begin(200, "text/event-stream");
  call.http.set_header("X-Accel-Buffering", "no");
  call.http.flush();
  for (auto cursor = parse_number<std::uint64_t>(call.http.header("Last-Event-ID")).value_or(0);;) {
    const wire::News news = await_news(call.connection, cursor, call.http.departure());
    for (const JobSummary& job : news.ended()) call.http.write(formatted("event: ended\ndata: {}\n\n", to_json(job)));
    const std::set<std::uint64_t> jobs(news.jobs().begin(), news.jobs().end());
    const json::object change{{"everything", news.everything()},
                              {"jobs", json::array(jobs.begin(), jobs.end())},
                              {"hosts", news.hosts()},
                              {"policy", news.policy()}};
    call.http.write(std::exchange(cursor, news.cursor()) == news.cursor()
                        ? ":\n\n"
                        : formatted("id: {}\nevent: change\ndata: {}\n\n", news.cursor(), json::serialize(change)));
    call.http.flush();
  }
}

void show_period_report(Call& call) {
  Period period{call.text("from"), call.text("to"), call.text("absent")};
  if (const auto by = call.text("by")) period.by = {*by};
  if (call.choice("format", {"json", "csv"}) == 0)
    return call.answer(report_on_period(call.connection, period, ReportForm::json));
  call.attach("text/csv; charset=utf-8", "report.csv");
  call.http.write(report_on_period(call.connection, period, ReportForm::csv));
}

json::value json_of(const YAML::Node& node) {
  if (node.IsSequence()) return array_of(node, json_of);
  if (node.IsMap()) {
    json::object object;
    for (const auto& entry : node) object[entry.first.Scalar()] = json_of(entry.second);
    return object;
  }
  json::error_code error;
  const json::value plain = json::parse(node.IsNull() ? "null" : node.Scalar(), error);
  return error || node.Tag() == "!" ? json::value(node.Scalar()) : plain;
}

void describe_interface(Call& call) { call.answer_with(json_of(YAML::Load(call.assets.read("openapi.yaml")))); }

}  // namespace

std::vector<Route> cluster_routes() {
  return {
      {"GET", "/api/v1/session", {}, show_session},
      {"POST", "/api/v1/session", {}, sign_in},
      {"DELETE", "/api/v1/session", {}, sign_out},
      {"GET", "/api/v1/overview", {"span"}, show_overview},
      {"GET", "/api/v1/queues", {}, list_queues},
      {"GET", "/api/v1/hosts", {"kind", "q", "cursor", "limit"}, list_hosts},
      {"GET", "/api/v1/hosts/*", {}, show_host},
      {"POST", "/api/v1/hosts/*/drain", {}, manage_host<ManageHosts::DRAIN>},
      {"POST", "/api/v1/hosts/*/resume", {}, manage_host<ManageHosts::RESUME>},
      {"GET", "/api/v1/events", {}, stream_events, Connection::usual_patience},
      {"GET", "/api/v1/report", {"from", "to", "by", "absent", "format"}, show_period_report, std::chrono::minutes(10)},
      {"GET", "/api/v1/openapi.json", {}, describe_interface},
      {"GET", "/metrics", {}, write_metrics}};
}

}  // namespace nightjar
