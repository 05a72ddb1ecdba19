#include <fcntl.h>
#include <unistd.h>

#include "cli/campaign/sweep_draft.hpp"
#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/submitting.hpp"
#include "cli/tool/subcommands.hpp"
#include "cli/tool/trial.hpp"
#include "core/outcome.hpp"
#include "core/resources.hpp"
#include "core/staging.hpp"
#include "core/submission.hpp"

namespace nightjar {
namespace {

// Each line is "have NAME" for a file that travels, or what ldd says of a program that does.
constexpr const char* library_survey = R"(
  find /work ${NIGHTJAR_APP:+"$NIGHTJAR_APP"} -name '*.so*' -printf 'have %f\n'
  find /work ${NIGHTJAR_APP:+"$NIGHTJAR_APP"} -type f -perm -u+x | head -n 500 | while read -r file; do ldd "$file"; done)";

struct Libraries {
  std::set<std::string> missing;
  std::set<std::string> unfound;      // They travel, but nothing points the loader at them.
  std::set<std::string> from_system;  // Besides those that every Linux has.
};

Libraries libraries_in(const std::string& survey) {
  static const std::set<std::string> universal{"libc", "libm", "libdl", "libpthread", "librt", "libgcc_s", "libutil"};
  Libraries libraries;
  std::set<std::string> brought;
  for (const auto line : split(survey, '\n')) {
    const auto words = split_words(line);
    if (words.size() == 2 && words[0] == "have") brought.insert(words[1]);
    if (words.size() < 3 || words[1] != "=>" || universal.contains(words[0].substr(0, words[0].find('.')))) continue;
    if (words[2] == "not") (brought.contains(words[0]) ? libraries.unfound : libraries.missing).insert(words[0]);
    if (words[2].starts_with("/usr") || words[2].starts_with("/lib")) libraries.from_system.insert(words[0]);
  }
  return libraries;
}

JobToRun job_from(const Draft& draft, const SubmitContext& context) {
  JobToRun job{.script = draft.script, .environment = environment_of(draft, context)};
  JobSpec& spec = *job.record.mutable_spec() = draft.spec;
  validate(spec, job.script, job.environment);
  // The site's own resources decide only where it would run.
  auto& resources = *spec.mutable_needs()->mutable_resources();
  resources.erase(std::remove_if(resources.begin(), resources.end(),
                                 [](auto& each) { return find_resource(each.name()) == nullptr; }),
                  resources.end());
  spec.mutable_needs()->clear_soft_resources();
  std::vector<std::string> warnings;
  normalise_resources(*spec.mutable_needs(), {}, warnings);
  job.record.set_id(1);
  job.record.mutable_owner()->set_name(find_account(geteuid()).value_or(Account()).name);
  return job;
}

void copy_stream(const std::string& path, void (*write)(std::string_view)) {
  const Fd file = open_file(path, O_RDONLY);
  for (std::string piece; !(piece = read_all(file.get(), limits::piece_bytes)).empty();) write(piece);
}

// On a 100 Mbit/s line, with the round trips that any task costs.
double transfer_seconds(Bytes bytes) { return 0.01 + static_cast<double>(bytes) / 12.5e6; }

void print_report(const Trial& trial, const Outcome& outcome, const Libraries& libraries, double ratio) {
  print("--\nThe task {} after {}, with {} of memory at most.\n", printable(outcome.cause()),
        format_duration(wallclock(outcome)), format_bytes(static_cast<Bytes>(outcome.usage().max_resident_bytes())));
  for (const auto line : split(outcome.values(), '\n')) {
    if (!trim(line).empty()) print("Result: {}\n", printable(trim(line)));
  }
  for (const std::string& name : libraries.missing)
    print("Missing library: {}. Bring it with --input, and set LD_LIBRARY_PATH.\n", printable(name));
  if (!is_success(outcome) && !libraries.unfound.empty())
    print("Brought, but not on LD_LIBRARY_PATH: {}.\n", printable(join(libraries.unfound, ", ")));
  if (!libraries.from_system.empty())
    print("Taken from this machine, so a donor may lack them: {}.\n", printable(join(libraries.from_system, ", ")));
  for (const std::string& note : outcome.results().notes()) print("Missing output: {}.\n", printable(note));
  print("Transfer: {} once for each host, and {} for each task.\n", format_bytes(trial.bytes_for_each_host()),
        format_bytes(trial.bytes_for_each_task()));
  print("Ratio of computing to transfer: {:.1f}, at 100 Mbit/s.{}\n", ratio,
        ratio < 10 ? " Below 10, give each task more to do." : "");
}

}  // namespace

int run_try(const Invocation& invocation) {
  const SubmitContext context = own_context();
  Draft draft = draft_job(invocation.operands(), context);
  if (draft.help) {
    print(
        "usage: nightjar try [QSUB-OPTION...] SCRIPT [ARGUMENT...]\n\nRuns the job's first task here, as a donor "
        "would.\n");
    return 0;
  }
  umask(022);
  std::vector<std::string> point;
  if (!draft.sweep.first_given.empty()) {
    SweepMaker().make(draft);
    point = Points(draft.design, draft.spec.sweep().seed()).variables_of(1);
  }
  Trial trial(job_from(draft, context), point, ClusterFolder::to_use(draft.cluster));
  const Libraries libraries = libraries_in(trial.inspect(library_survey));
  const Outcome outcome = trial.run();
  const double ratio = seconds(wallclock(outcome)) / transfer_seconds(trial.bytes_for_each_task());
  copy_stream(trial.folder() + "/stdout", draft.json ? write_err : write_out);
  copy_stream(trial.folder() + "/stderr", write_err);
  if (draft.json) {
    print(
        "{}\n",
        to_json({{"exit_status", static_cast<double>(outcome.exit_status())},
                 {"seconds", seconds(wallclock(outcome))},
                 {"missing_libraries", json_texts(libraries.missing)},
                 {"system_libraries", json_texts(libraries.from_system)},
                 {"missing_outputs", json_texts({outcome.results().notes().begin(), outcome.results().notes().end()})},
                 {"bytes_for_each_host", static_cast<double>(trial.bytes_for_each_host())},
                 {"bytes_for_each_task", static_cast<double>(trial.bytes_for_each_task())},
                 {"computing_to_transfer", ratio}}));
  } else {
    print_report(trial, outcome, libraries, ratio);
  }
  return is_success(outcome) && libraries.missing.empty() && outcome.results().notes().empty() ? 0 : 1;
}

}  // namespace nightjar
