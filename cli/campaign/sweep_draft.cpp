#include "cli/campaign/sweep_draft.hpp"

#include <fcntl.h>

#include <cstring>

#include "cli/campaign/design_file.hpp"
#include "core/limits.hpp"
#include "core/option_words.hpp"
#include "core/placeholders.hpp"
#include "core/staging.hpp"
#include "core/text.hpp"
#include "wire/posix.hpp"

namespace nightjar {

std::string read_local_file(const std::string& path, std::size_t most) {
  try {
    std::string text = read_all(open_file(path == "-" ? "/dev/stdin" : path, O_RDONLY).get(), most);
    if (text.size() <= most) return text;
  } catch (const std::system_error& error) {
    throw InputError(formatted("error opening {}: {}", printable(path), error.code().message()));
  }
  throw InputError(formatted("{} is over the limit of {}", printable(path), format_bytes(static_cast<Bytes>(most))));
}

void check_templates(const JobSpec& spec, const Points& points, const FileReader& read) {
  std::vector<std::string> known = points.names();
  known.insert(known.end(), {seed_variable, stream_variable, repeat_variable, "SGE_TASK_ID", "JOB_ID"});
  for (const Input& input : spec.inputs()) {
    if (!input.is_template() || input.has_bundle()) continue;
    if (input.per_task()) throw InputError("--template: one file serves every task, so its path cannot have $TASK_ID");
    const std::string text = read(input.path(), limits::template_bytes);
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
      throw InputError(printable(input.path()) + " is saved as UTF-16; save it as UTF-8");
    std::ignore = fill_placeholders(text, [&](std::string_view name, std::size_t line) {
      if (std::ranges::contains(known, name)) return name;
      const std::string close = suggestion(name, known);
      throw InputError(formatted("{}:{}: the sweep has no variable {}{}", printable(input.path()), line, cited(name),
                                 close.empty() ? "; it has " + join(known, ", ") : close));
    });
  }
}

void SweepMaker::make(Draft& draft, const std::function<void(Design&)>& add_factors) {
  const SweepOptions& options = draft.sweep;
  JobSpec& spec = draft.spec;
  const auto refuse = [&](const std::string& option, std::string_view message) {
    throw OptionError(OptionError::Kind::usage, draft.places[option], message);
  };
  if (spec.has_array()) refuse("-t", "a sweep has a task for each point, so it takes no -t; see --repeat");
  Design design;
  design.set_hypercube(options.hypercube);
  design.set_repeats(options.repeats);
  if (const std::string& path = options.variables_file; add_factors) {
    add_factors(design);
  } else if (!path.empty()) {
    if (!files_.contains(path)) files_[path] = read_(path, limits::design_bytes);
    std::vector<std::string> notes;
    read_design_file(files_[path], printable(path), design, notes);
    spec.mutable_warnings()->Add(notes.begin(), notes.end());
  } else if (options.repeats == 1 || options.hypercube > 0) {
    refuse("--lhs", "name the variables with --vars FILE, or run one script many times with --repeat 2 or more");
  }
  draft.design = design.SerializeAsString();

  std::uint64_t seed = 0;
  std::memcpy(&seed, random_bytes(sizeof seed).data(), sizeof seed);
  spec.mutable_sweep()->set_seed(options.seed.value_or(seed));
  const Points points(draft.design, spec.sweep().seed());
  check_templates(spec, points, read_);
  spec.mutable_array()->set_first(1);
  spec.mutable_array()->set_last(points.size());
  spec.mutable_array()->set_step(1);
  if (spec.directory().empty()) spec.set_directory(spec.submit_directory());
}

}  // namespace nightjar
