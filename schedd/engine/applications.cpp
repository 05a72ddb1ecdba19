#include "schedd/engine/applications.hpp"

#include "core/limits.hpp"
#include "core/staging.hpp"
#include "schedd/engine/jobs.hpp"

namespace nightjar {
namespace {

using Files = google::protobuf::RepeatedPtrField<ApplicationFile>;

std::vector<Job*> jobs_using(State& state, const std::string& label) {
  std::vector<Job*> jobs;
  for (auto& [id, job] : state.jobs) {
    if (job.request().application && label_of(*job.request().application) == label) jobs.push_back(&job);
  }
  return jobs;
}

void store(State& state, const Application& application) {
  const std::string label = label_of(application);
  state.effects.changes.applications[label] = state.applications[label] = application;
  for (Job* job : jobs_using(state, label)) {
    JobRecord record = job->record();
    resolve_application(state, *record.mutable_spec());
    rewrite_job(state, *job, std::move(record), job->request_class->expedited);
  }
}

void check(const Application& application) {
  const auto is_word = [](const std::string& word) {
    return is_plain_word(word) && word.size() <= limits::host_name_bytes;
  };
  if (!is_word(application.name()) || !is_word(application.version()))
    throw InputError("an application's name and version may have letters, digits, dots, dashes and underscores");
  if (application.builds().empty() || !is_inner_path(application.program()))
    throw InputError("a new version needs a folder, and a --program within it");
  if (application.description().size() > limits::cause_bytes || application.link().size() > limits::cause_bytes ||
      application.ByteSizeLong() > limits::spec_bytes / 2) {
    throw InputError("the application's description, link or list of licences is too long");
  }
  for (const Files* files : {&application.builds(), &application.licences()}) {
    for (const ApplicationFile& file : *files) {
      if (!is_word(file.target())) throw InputError(cited(file.target()) + " is no name of a host or an architecture");
      const bool needs_bundle = files == &application.builds() || file.has_bundle();
      if (needs_bundle && (file.bundle().hash().size() != limits::hash_bytes || !is_inner_path(file.name())))
        throw InputError("a file of the application was not uploaded");
    }
  }
  if (std::ranges::any_of(application.host_faults(), [](std::uint32_t status) { return status < 1 || status > 255; }))
    throw InputError("--host-fault takes exit statuses from 1 to 255");
}

ApplicationFile* file_for(Files& files, const std::string& target) {
  const auto found = std::ranges::find(files, target, &ApplicationFile::target);
  return found == files.end() ? nullptr : &*found;
}

// What a version runs never changes, so that a certificate and a job's record mean something.
Application merged(Application known, const Application& more, std::uint32_t uploader) {
  if (!known.program().empty() && !more.program().empty() && known.program() != more.program())
    throw InputError(formatted("the program of {} is {}; give a new version", label_of(known), known.program()));
  for (const ApplicationFile& build : more.builds()) {
    if (const ApplicationFile* earlier = file_for(*known.mutable_builds(), build.target())) {
      if (earlier->bundle().hash() == build.bundle().hash()) continue;
      throw InputError(formatted("{} has another build for {}; give a new version", label_of(known), build.target()));
    }
    (*known.add_builds() = build).set_uploader(uploader);
    known.clear_certified_by();
  }
  for (const ApplicationFile& licence : more.licences()) {
    ApplicationFile* place = file_for(*known.mutable_licences(), lower_case(licence.target()));
    ApplicationFile& kept = place != nullptr ? * place = licence : *known.add_licences() = licence;
    kept.set_target(lower_case(licence.target()));
    kept.set_uploader(uploader);
  }
  if (!more.program().empty()) known.set_program(more.program());
  if (!more.description().empty()) known.set_description(more.description());
  if (!more.link().empty()) known.set_link(more.link());
  if (!more.host_faults().empty()) *known.mutable_host_faults() = more.host_faults();
  return known;
}

std::string add(State& state, const Identity& actor, const Application& given) {
  const auto earlier = state.applications.find(label_of(given));
  Application base;
  set_label(base, label_of(given));
  base.set_added_us(micros(state.now));
  const Application application =
      merged(earlier != state.applications.end() ? earlier->second : base, given, actor.uid());
  check(application);
  store(state, application);
  return formatted("{} is registered, and {}certified.", label_of(application),
                   application.certified_by().empty() ? "not yet " : "");
}

}  // namespace

const Application& find_application(const State& state, const std::string& name, const std::string& version) {
  std::vector<const Application*> known;
  for (const auto& [label, each] : state.applications) known.push_back(&each);
  return choose_application(known, name, version);
}

void resolve_application(const State& state, JobSpec& spec) {
  if (!spec.needs().has_application()) return;
  ApplicationNeeds& needs = *spec.mutable_needs()->mutable_application();
  const Application& application = find_application(state, needs.name(), needs.version());
  needs.Clear();
  set_label(needs, label_of(application));
  needs.set_certified(!application.certified_by().empty());
  needs.set_runs_directly(runs_directly(spec, application));
  for (const ApplicationFile& build : application.builds()) needs.add_architectures(build.target());
  for (const ApplicationFile& licence : application.licences()) needs.add_licensed_hosts(licence.target());
  std::ranges::sort(*needs.mutable_licensed_hosts());
}

Application as_it_runs_on(Application application, const Host& host) {
  const auto keep_only = [](Files& files, const std::string& target) {
    files.erase(
        std::remove_if(files.begin(), files.end(),
                       [&](const ApplicationFile& file) { return file.target() != target || !file.has_bundle(); }),
        files.end());
  };
  keep_only(*application.mutable_builds(), host.profile.facts.arch());
  keep_only(*application.mutable_licences(), lower_case(host.name()));
  return application;
}

Notes manage_application(State& state, const Identity& actor, const ManageApplication& request) {
  Notes notes;
  const Application& given = request.application();
  if (request.verb() == ManageApplication::ADD) {
    notes.add_lines(add(state, actor, given));
    for (const ApplicationFile& licence : given.licences()) {
      const auto is_named = [&](const Host& host) { return lower_case(host.name()) == lower_case(licence.target()); };
      if (std::ranges::none_of(state.hosts, is_named))
        notes.add_lines(formatted("No host is called {} yet.", licence.target()));
    }
  } else {
    Application application = find_application(state, given.name(), given.version());
    const std::string label = label_of(application);
    const auto is_namesake = [&](const auto& entry) { return entry.second.name() == given.name(); };
    if (given.version().empty() && std::ranges::count_if(state.applications, is_namesake) > 1)
      throw InputError(formatted("{} has several versions; name one, as in {}", given.name(), label));
    if (request.verb() == ManageApplication::REMOVE) {
      if (const auto jobs = jobs_using(state, label); !jobs.empty())
        throw InputError(formatted("job {} still needs {}", raw(jobs.front()->id), label));
      state.applications.erase(label);
      state.effects.changes.applications[label].reset();
      notes.add_lines(label + " is removed.");
    } else {
      application.set_certified_by(request.verb() == ManageApplication::CERTIFY ? actor.name() : "");
      store(state, application);
      notes.add_lines(formatted("{} is {}certified.", label, application.certified_by().empty() ? "no longer " : ""));
    }
  }
  state.log_event("application changed", actor.name(), {}, notes.lines(0));
  return notes;
}

}  // namespace nightjar
