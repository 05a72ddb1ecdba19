#include "execd/staging/task_folder.hpp"

#include <fcntl.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "core/input_error.hpp"
#include "core/outcome.hpp"
#include "core/staging.hpp"
#include "core/text.hpp"
#include "execd/staging/file_cache.hpp"

namespace nightjar {
namespace {

using Request = wire::FileRequest;

// For this thread alone.
class WithRightsOf {
 public:
  explicit WithRightsOf(const shepherd::Note& note) { setfsgid(note.gid()), setfsuid(note.uid()); }
  WithRightsOf(const WithRightsOf&) = delete;
  WithRightsOf& operator=(const WithRightsOf&) = delete;
  ~WithRightsOf() { setfsuid(geteuid()), setfsgid(getegid()); }
};

struct Unsettled {};

bool will_run_again(Ending ending) {
  return ending == REQUEUED || ending == EVICTED || ending == SHUT_DOWN || ending == LOST;
}

void fail_to_return(Outcome& outcome, std::string_view what, const std::runtime_error& error) {
  const std::string cause = formatted("its {} could not be sent back: {}", what, error.what());
  if (!is_success(outcome)) return outcome.mutable_results()->add_notes(cause);
  outcome.set_ending(dynamic_cast<const TooLarge*>(&error) != nullptr ? OVER_DISK : NO_FILE);
  outcome.set_cause(cause);
}

}  // namespace

shepherd::Note TaskFolder::note_for(const JobRecord& job, const LiveAttempt& attempt, uid_t uid, gid_t gid) {
  const JobSpec& spec = job.spec();
  shepherd::Note note;
  *note.mutable_id() = attempt.id();
  note.set_boot(boot_id());
  note.set_uid(uid);
  note.set_gid(gid);
  for (const Input& input : spec.inputs()) note.add_inputs(for_task(input.name(), attempt.id().task()));
  for (const ApplicationFile& licence : attempt.application().licences()) note.add_inputs(licence.name());
  for (const std::string& glob : spec.outputs()) note.add_outputs(for_task(glob, attempt.id().task()));
  note.set_replicated(spec.replicas() > 1);
  note.set_checkpoints(attempt.checkpoints());
  note.set_checkpoint_every_us(attempt.checkpoints() ? spec.checkpoint_every_us() : 0);
  *note.mutable_checkpointing() = attempt.checkpointing();
  note.set_name(spec.name());
  note.set_owner(job.owner().name());
  note.set_project(spec.needs().project());
  if (attempt.has_application()) {
    (*note.mutable_application() = attempt.application()).clear_builds();
    note.mutable_application()->clear_licences();
  }
  note.set_since_us(micros(wall_clock()));
  return note;
}

std::optional<TaskFolder> TaskFolder::open(const std::string& path) {
  shepherd::Note note;
  if (!note.ParseFromString(read_file(path + "/note").value_or("")) || !note.has_id()) return std::nullopt;
  return TaskFolder(path, std::move(note));
}

Request TaskFolder::place(Request::Part part) const {
  Request request;
  *request.mutable_attempt() = note_.id();
  request.set_part(part);
  return request;
}

void TaskFolder::create() const {
  checked(mkdir(path_.c_str(), 0700), "cannot create " + path_);
  checked(mkdir((path_ + "/files").c_str(), 0700), "cannot create " + path_);
}

void TaskFolder::link_input(const std::string& cached, const std::string& name) const {
  if (!is_inner_path(name)) throw std::runtime_error(cited(name) + " is not a name within the task's folder");
  const Fd files = open_file(path_ + "/files", O_PATH | O_DIRECTORY);
  walk_tree(cached + "/x", Links::kept, [&](const TreeEntry& entry) {
    const std::string path = entry.path.empty() ? name : name + '/' + entry.path;
    const Fd parent = open_parent(files.get(), path, 0755);
    const bool is_folder = S_ISDIR(entry.status.st_mode);
    if ((is_folder ? mkdirat(parent.get(), leaf_of(path).c_str(), 0755)
                   : linkat(entry.parent, entry.leaf.c_str(), parent.get(), leaf_of(path).c_str(), 0)) < 0 &&
        !(is_folder && errno == EEXIST)) {
      throw_errno("cannot place " + cited(path));
    }
    return true;
  });
}

void TaskFolder::restore_checkpoint(const AskStore& ask, Bytes most_bytes) const {
  const std::string folder = path_ + "/checkpoint";
  const std::string unpacked = path_ + "/x";
  // An attempt that was given up may replace it while it is being read.
  for (int tries = 0; tries < 2 && note_.id().number() > 1; ++tries) {
    Download download(ask, place(Request::CHECKPOINT));
    if (!download.exists()) break;
    try {
      download.read([&](const Source& source) { unpack(source, open_file(path_, O_PATH).get(), {most_bytes}); });
      if (rename((unpacked + '/').c_str(), folder.c_str()) == 0) return void(chmod(folder.c_str(), 0700));
    } catch (const Cancelled&) {
      throw;
    } catch (const std::runtime_error&) {
      remove_tree(unpacked);
    }
  }
  checked(mkdir(folder.c_str(), 0700), folder);
}

void TaskFolder::hand_over(const std::vector<std::string>& cached) const {
  for (const char* stream : {"/stdout", "/stderr"}) std::ignore = open_file(path_ + stream, O_WRONLY | O_CREAT);
  walk_tree(path_, Links::kept, [&](const TreeEntry& entry) {
    const bool is_the_caches = entry.path.starts_with("files/") && !S_ISDIR(entry.status.st_mode);
    if (geteuid() == 0 && !entry.path.empty() && !is_the_caches)
      checked(fchownat(entry.parent, entry.leaf.c_str(), note_.uid(), note_.gid(), AT_SYMLINK_NOFOLLOW), path_);
    return true;
  });
  shepherd::Note note = note_;
  note.mutable_cached()->Assign(cached.begin(), cached.end());
  write_all(open_file(path_ + "/note", O_WRONLY | O_CREAT).get(), note.SerializeAsString());
  checked(chmod(path_.c_str(), 0711), path_);
}

void TaskFolder::collect(const AskStore& ask, Bytes most_bytes, Outcome& outcome) const {
  const WithRightsOf rights(note_);
  Results& results = *outcome.mutable_results();
  Packing packing{.compresses = !note_.replicated(), .most_bytes = most_bytes};
  const auto attempt = [&](std::string_view what, const std::function<void()>& send) {
    try {
      send();
    } catch (const InputError&) {
      throw;
    } catch (const Cancelled&) {
      throw;
    } catch (const std::runtime_error& error) {
      fail_to_return(outcome, what, error);
    }
  };
  for (const bool is_output : {false, true}) {
    const std::string file = path_ + (is_output ? "/stdout" : "/stderr");
    if (struct stat status{}; stat(file.c_str(), &status) == 0 && status.st_size == 0) continue;
    attempt(is_output ? "standard output" : "standard error", [&] {
      Bundle bundle = upload(
          ask, place(is_output ? Request::OUTPUT : Request::ERRORS),
          [&](const Sink& sink) { return pack(file, packing, sink); }, limits::inline_bytes);
      packing.most_bytes -= static_cast<Bytes>(bundle.unpacked_bytes());
      *(is_output ? results.mutable_output() : results.mutable_errors()) = std::move(bundle);
    });
  }
  if (!note_.outputs().empty() && !will_run_again(outcome.ending()))
    attempt("files", [&] { collect_files(ask, packing, results); });
}

void TaskFolder::collect_files(const AskStore& ask, Packing packing, Results& results) const {
  std::set<std::string> unmatched(note_.outputs().begin(), note_.outputs().end());
  std::set<std::string> left_out;
  const std::size_t globs = unmatched.size();
  packing.wants = [&](const TreeEntry& entry) {
    const auto is_within = [&](const std::string& input) {
      return entry.path == input || entry.path.starts_with(input + '/');
    };
    if (!S_ISDIR(entry.status.st_mode) && entry.status.st_nlink > 1 && std::ranges::any_of(note_.inputs(), is_within))
      return false;
    bool is_wanted = false;
    for (const std::string& glob : note_.outputs()) {
      const bool is_match = is_covered(glob, entry.path);
      if (is_match) unmatched.erase(glob);
      is_wanted = is_wanted || is_match || (S_ISDIR(entry.status.st_mode) && may_hold_match(glob, entry.path));
    }
    return is_wanted;
  };
  packing.on_left_out = [&](const std::string& path) { left_out.insert(path); };
  Bundle bundle = upload(
      ask, place(Request::FILES), [&](const Sink& sink) { return pack(path_ + "/files", packing, sink); },
      limits::inline_bytes);
  if (unmatched.size() < globs) *results.mutable_files() = std::move(bundle);
  for (const std::string& glob : unmatched) results.add_notes(formatted("no file matches --output {}", cited(glob)));
  if (!left_out.empty()) {
    results.add_notes(formatted("left out {}, such as {}, for being a special file or a link that leaves the folder",
                                counted(left_out.size(), "file"), cited(*left_out.begin())));
  }
}

std::string TaskFolder::save_checkpoint(const AskStore& ask, Bytes most_bytes, bool is_at_rest,
                                        const std::string& sent) const {
  constexpr Duration time_to_settle = std::chrono::milliseconds(500);
  const WithRightsOf rights(note_);
  const std::string folder = path_ + "/checkpoint";
  const Survey before = survey_tree(folder, Links::kept);
  if (before.files == 0 || before.fingerprint == sent) return before.fingerprint;
  if (!is_at_rest && wall_clock() < before.last_change + time_to_settle) return "";
  try {
    std::ignore = upload(ask, place(Request::CHECKPOINT), [&](const Sink& sink) {
      const Bytes bytes = pack(folder, {.most_bytes = most_bytes}, sink);
      if (survey_tree(folder, Links::kept).fingerprint != before.fingerprint) throw Unsettled();
      return bytes;
    });
  } catch (const Unsettled&) {
    return "";
  }
  return before.fingerprint;
}

}  // namespace nightjar
