#include "core/job_files.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/staging.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

// `[HOST]:PATH`, or a comma list of those. A colon after anything but a host's name is part of the path.
std::string_view path_for_host(std::string_view list, std::string_view host) {
  std::string_view for_any_host;
  for (const auto entry : split(list, ',')) {
    const auto colon = entry.find(':');
    const auto prefix = entry.substr(0, colon);
    if (colon == std::string_view::npos) return list.substr(list.starts_with(':') ? 1 : 0);
    const auto path = entry.substr(colon + 1);
    if (prefix == host || prefix == "localhost") return path;
    if (!prefix.empty() && (prefix.contains('/') || !path.starts_with('/'))) return list;
    if (prefix.empty()) for_any_host = path;
  }
  return for_any_host;
}

}  // namespace

std::string expand(std::string_view path, const TaskPlace& place) {
  std::string out;
  if (path == "~" || path.starts_with("~/")) {
    out = place.home;
    path.remove_prefix(1);
  }
  if (!path.contains('$')) return out.append(path);
  const JobSpec& spec = place.job.spec();
  const std::array<std::pair<std::string_view, std::string>, 6> variables{{
      {"$JOB_ID", std::to_string(place.job.id())},
      {"$JOB_NAME", safe_file_name(spec.name())},
      {"$TASK_ID", std::to_string(spec.has_array() ? place.task : 0)},
      {"$USER", place.job.owner().name()},
      {"$HOSTNAME", std::string(place.host)},
      {"$HOME", std::string(place.home)},
  }};
  while (!path.empty()) {
    const auto* found = std::ranges::find_if(variables, [&](const auto& pair) { return path.starts_with(pair.first); });
    out += found == variables.end() ? path.substr(0, 1) : found->second;
    path.remove_prefix(found == variables.end() ? 1 : found->first.size());
  }
  return out;
}

std::string working_directory(const TaskPlace& place) {
  const JobSpec& spec = place.job.spec();
  if (spec.directory().empty()) return std::string(place.home);
  if (spec.directory() == spec.submit_directory()) return spec.directory();  // A real name, whatever is in it.
  return expand(spec.directory(), place);
}

StreamFile stream_file(const TaskPlace& place, Stream stream) {
  const JobSpec& spec = place.job.spec();
  const auto resolve = [&](const std::string& asked) {
    return path_from(working_directory(place), expand(path_for_host(asked, place.host), place));
  };
  if (stream == Stream::input) return {spec.stdin_path().empty() ? "/dev/null" : resolve(spec.stdin_path()), ""};

  const bool output = stream == Stream::output || spec.join_streams();
  std::string name = formatted("{}.{}{}", safe_file_name(spec.name()), output ? 'o' : 'e', place.job.id());
  if (spec.has_array()) append(name, ".{}", place.task);
  const std::string& asked = output ? spec.stdout_path() : spec.stderr_path();
  return {asked.empty() ? path_from(working_directory(place), name) : resolve(asked), name};
}

std::string safe_file_name(std::string_view name) {
  constexpr std::size_t longest = 200;  // Leaves room for the ids within a file name's 255 bytes.
  std::size_t length = std::min(name.size(), longest);
  while (length > 0 && length < name.size() && (name[length] & 0xc0) == 0x80) --length;
  std::string safe = printable(name.substr(0, length));
  constexpr std::string_view awkward = " /\\:*?\"'`$&;<>|";
  std::ranges::replace_if(safe, [&](char letter) { return awkward.contains(letter); }, '_');
  if (safe.starts_with('-') || safe.starts_with('.')) safe[0] = '_';
  return safe;
}

std::string path_from(std::string_view directory, std::string_view path) {
  if (path.starts_with('/')) return std::string(path);
  if (path.empty() || path == ".") return std::string(directory);
  return formatted("{}{}{}", directory, directory.ends_with('/') ? "" : "/", path);
}

bool was_staged(const JobSpec& spec, const Results* stored) {
  return is_staged(spec) || (stored != nullptr && !stored->output().is_plain() && !stored->errors().is_plain());
}

Whereabouts whereabouts_of(Stream stream, const JobSpec& spec, const Usage& usage, const Results* stored) {
  const bool is_output = stream == Stream::output;
  const Results& results = stored != nullptr ? *stored : Results::default_instance();
  const Bundle& bundle = is_output ? results.output() : results.errors();
  if (bundle.bytes() > 0) return Whereabouts::store;
  if (was_staged(spec, stored)) return stored != nullptr ? Whereabouts::unwritten : Whereabouts::dropped;
  if (!is_output && spec.join_streams()) return Whereabouts::unwritten;
  if (!spec.has_sweep() || !(is_output ? spec.stdout_path() : spec.stderr_path()).empty() || bundle.is_plain())
    return Whereabouts::file;
  return stored == nullptr && usage.kept_streams() ? Whereabouts::dropped : Whereabouts::unwritten;
}

}  // namespace nightjar
