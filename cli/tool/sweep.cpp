#include "cli/campaign/sweep_draft.hpp"
#include "cli/campaign/text_table.hpp"
#include "cli/client/json.hpp"
#include "cli/client/output.hpp"
#include "cli/client/submit_common.hpp"
#include "cli/client/sync.hpp"
#include "cli/tool/subcommands.hpp"
#include "core/submission.hpp"

namespace nightjar {
namespace {

void print_first_points(const Draft& draft) {
  constexpr TaskNumber most_shown = 25;
  const Points points(draft.design, draft.spec.sweep().seed());
  std::vector<TextRow> rows{points.names()};
  rows[0].insert(rows[0].begin(), "task");
  std::vector<std::string> objects;
  for (TaskNumber task = 1; task <= std::min(points.size(), most_shown); ++task) {
    TextRow& row = rows.emplace_back(points.values_of(task));
    std::vector<JsonField> fields;
    for (const std::string& name : points.names()) fields.emplace_back(name, row[fields.size()]);
    objects.push_back(to_json(fields));
    row.insert(row.begin(), std::to_string(task));
  }
  for (const std::string& warning : draft.spec.warnings()) complain("nightjar: warning: {}\n", printable(warning));
  if (draft.json) return print("{}\n", to_json({{"count", static_cast<double>(points.size())}, {"points", objects}}));
  print("{}\n", counted(points.size(), "point"));
  write_out(in_columns(rows, rows[0].size()));
  if (points.size() > most_shown) print("and {} more\n", points.size() - most_shown);
}

}  // namespace

int run_sweep(const Invocation& invocation) {
  Fd interrupt;
  SweepMaker maker;
  const auto prepare = [&](Draft& draft) {
    refuse_qrsh_options(draft);
    maker.make(draft);
    if (draft.sync) interrupt = catch_termination();
  };
  Sent sent = send_job(invocation.operands(), prepare, interrupt);
  if (sent.draft.help) {
    print(
        "usage: nightjar sweep --vars FILE [OPTION...] SCRIPT [ARGUMENT...]\n\nSubmits an array with a task for each "
        "point. It takes qsub's options, and these:\n\n{}",
        options_help(Submitter::sweep));
    return 0;
  }
  if (sent.draft.sweep.dry_run) {
    validate(sent.draft.spec, sent.draft.script, {});
    return print_first_points(sent.draft), 0;
  }
  return sent.reply.has_descriptions() ? report_verification(sent.reply.descriptions().jobs(0), false)
                                       : follow_submission(sent, interrupt);
}

}  // namespace nightjar
