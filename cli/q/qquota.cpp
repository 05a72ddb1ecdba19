#include <algorithm>
#include <map>

#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/requests.hpp"
#include "cli/q/commands.hpp"
#include "cli/q/xml.hpp"

namespace nightjar {
namespace {

constexpr std::string_view qquota_options =
    R"(  -u USERS                   the limits on these users instead of you; '*' for all
  -P PROJECTS                only those that apply to these projects
  -q QUEUES                  only those that apply to these queues
  -h HOSTS                   only those that apply to these hosts
  -l RESOURCES               only these resources
  -xml                       print XML
)";

// Either list may have patterns.
bool meet(std::string_view asked, std::string_view listed) {
  const auto entries = split(listed, ',');
  const bool only_excludes = std::ranges::all_of(entries, [](auto entry) { return entry.starts_with('!'); });
  return std::ranges::any_of(split(asked, ','), [&](std::string_view word) {
    const std::string name(word);
    const auto is_excluded = [&](std::string_view entry) {
      return entry.starts_with('!') && matches(std::string(entry.substr(1)), name);
    };
    const auto is_listed = [&](std::string_view entry) {
      return matches(name, std::string(entry)) || matches(std::string(entry), name);
    };
    return std::ranges::none_of(entries, is_excluded) && (only_excludes || std::ranges::any_of(entries, is_listed));
  });
}

}  // namespace

int qquota(Arguments& arguments) {
  std::map<std::string, std::string> asked;
  bool xml = false;
  const auto take_filter = [&](const auto& filter) {
    return arguments.take(filter.first) && !(asked[filter.second] = arguments.value()).empty();
  };
  constexpr std::array<std::pair<const char*, const char*>, 6> filters{
      {{"-u", "users"}, {"-P", "projects"}, {"-q", "queues"}, {"-h", "hosts"}, {"-pe", "pes"}, {"-l", "resources"}}};
  while (!arguments.empty()) {
    if (arguments.take("-xml")) {
      xml = true;
    } else if (std::ranges::none_of(filters, take_filter) && !arguments.take_common()) {
      arguments.refuse_next();
    }
  }
  if (arguments.wants_help()) return arguments.print_help("[OPTION...]", qquota_options);
  Connection connection = arguments.connect();
  const ClusterView view = inspect_cluster(connection, {});
  asked.try_emplace("users", view.caller());

  XmlDocument document("qquota_result");
  JsonArrayPrinter array;
  std::string lines;
  for (const QuotaUse& quota : view.quotas()) {
    const auto applies = [&](const Pair& filter) {
      return !asked.contains(filter.key()) || meet(asked[filter.key()], filter.value());
    };
    if (!std::ranges::all_of(quota.filters(), applies) ||
        (asked.contains("resources") && !meet(asked["resources"], quota.resource())))
      continue;
    Element rule = document.root().add("qquota_rule").with("name", quota.rule());
    std::vector<JsonField> fields{
        {"rule", quota.rule()}, {"resource", quota.resource()}, {"used", quota.used()}, {"limit", quota.most()}};
    append(lines, "{:<18} {:<20}", quota.rule(), formatted("{}={}/{}", quota.resource(), quota.used(), quota.most()));
    for (const Pair& filter : quota.filters()) {
      rule.add(filter.key().c_str(), filter.value());
      fields.emplace_back(filter.key(), filter.value());
      append(lines, " {} {}", filter.key(), filter.value());
    }
    lines += quota.filters().empty() ? " -\n" : "\n";
    rule.add("limit").with("resource", quota.resource()).with("limit", quota.most()).with("value", quota.used());
    if (arguments.wants_json()) array.add(to_json(fields));
  }
  if (arguments.wants_json()) {
    array.finish();
  } else {
    xml ? document.print()
        : print("resource quota rule limit                filter\n{}\n{}", std::string(80, '-'), lines);
  }
  return 0;
}

}  // namespace nightjar
