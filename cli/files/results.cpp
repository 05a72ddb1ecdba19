#include "cli/files/results.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/filesystem.hpp>

#include "core/staging.hpp"
#include "core/text.hpp"

namespace nightjar {
namespace {

namespace fs = boost::filesystem;

void read_part(Connection& connection, const StoredResult& result, wire::FileRequest::Part part, const Bundle& bundle,
               const std::function<void(const Source&)>& consume) {
  wire::FileRequest place;
  place.set_part(part);
  *place.mutable_attempt() = id_of(key_of(result));
  if (bundle.bytes() > 0) Download(store_behind(connection), place, &bundle).read(consume);
}

bool is_the_same(const TreeEntry& entry, const std::string& path, const struct stat& other) {
  if ((entry.status.st_mode & S_IFMT) != (other.st_mode & S_IFMT) || entry.status.st_size != other.st_size)
    return false;
  if (S_ISLNK(other.st_mode)) return fs::read_symlink(path).string() == entry.link;
  const Fd fresh = entry.open();
  const Fd old = open_file(path, O_RDONLY);
  for (std::string piece = " "; !piece.empty();) {
    if ((piece = read_all(fresh.get(), limits::piece_bytes)) != read_all(old.get(), limits::piece_bytes)) return false;
  }
  return true;
}

std::string move_aside(const std::string& path) {
  for (int number = 1;; ++number) {
    std::string backup = formatted("{}.~{}~", path, number);
    if (struct stat taken{}; lstat(backup.c_str(), &taken) == 0) continue;
    checked(rename(path.c_str(), backup.c_str()), printable(path));
    return backup;
  }
}

// A donor's owner could send anything, and the folder may be a home directory.
void refuse_undeclared(const std::string& tree, const JobSpec& spec, TaskNumber task) {
  std::vector<std::string> globs;
  for (const std::string& glob : spec.outputs()) globs.push_back(for_task(glob, task));
  walk_tree(tree, Links::kept, [&](const TreeEntry& entry) {
    const bool is_folder = S_ISDIR(entry.status.st_mode);
    const auto admits = [&](const std::string& glob) {
      return is_covered(glob, entry.path) || (is_folder && may_hold_match(glob, entry.path));
    };
    if (entry.path.empty() ? !is_folder : std::ranges::none_of(globs, admits))
      throw std::runtime_error(formatted("its host sent {}, which no --output names", cited(entry.path)));
    return true;
  });
}

Delivery merge(const std::string& tree, const std::string& folder) {
  Delivery delivery{.folders = {folder}};
  walk_tree(tree, Links::kept, [&](const TreeEntry& entry) {
    if (entry.path.empty()) return true;
    const std::string path = folder + '/' + entry.path;
    const bool is_folder = S_ISDIR(entry.status.st_mode);
    delivery.files += is_folder ? 0 : 1;
    if (struct stat old{}; lstat(path.c_str(), &old) == 0) {
      if (is_folder ? S_ISDIR(old.st_mode) : is_the_same(entry, path, old)) return true;
      // A link that leaves the folder is the user's own, since no result can have one.
      if (is_folder && S_ISLNK(old.st_mode) && fs::is_directory(path) &&
          !is_inner_link(entry.path, fs::read_symlink(path).string()))
        return delivery.folders.push_back(path), true;
      delivery.backups.push_back(move_aside(path));
    }
    if ((is_folder ? mkdir(path.c_str(), entry.status.st_mode)
                   : renameat(entry.parent, entry.leaf.c_str(), AT_FDCWD, path.c_str())) == 0)
      return true;
    if (errno != EXDEV) throw_errno(printable(path));
    fs::copy(tree + '/' + entry.path, path, fs::copy_options::copy_symlinks);
    return true;
  });
  return delivery;
}

}  // namespace

std::vector<StoredResult> list_results(Connection& connection, AttemptKey after, TaskNumber last, bool fetched_too) {
  wire::Request request;
  wire::ListResults& query = *request.mutable_list_results();
  query.set_job(raw(after.job));
  *query.mutable_after() = id_of(after);
  query.set_last_task(last);
  query.set_fetched_too(fetched_too);
  const wire::Reply reply = connection.ask(request);
  return {reply.results().results().begin(), reply.results().results().end()};
}

void read_stream(Connection& connection, const StoredResult& result, Stream stream, const Sink& sink) {
  const bool is_output = stream == Stream::output;
  const Bundle& bundle = is_output ? result.results().output() : result.results().errors();
  if (bundle.is_plain()) return bundle.content().empty() ? void() : sink(bundle.content());
  read_part(connection, result, is_output ? wire::FileRequest::OUTPUT : wire::FileRequest::ERRORS, bundle,
            [&](const Source& source) { unpack_file(source, static_cast<Bytes>(bundle.unpacked_bytes()), sink); });
}

bool read_output_file(Connection& connection, const StoredResult& result, const std::string& path, const Sink& sink) {
  const Bundle& bundle = result.results().files();
  bool is_there = false;
  read_part(connection, result, wire::FileRequest::FILES, bundle, [&](const Source& source) {
    is_there = unpack_file(source, static_cast<Bytes>(bundle.unpacked_bytes()), sink, path);
  });
  return is_there;
}

void repack_files(Connection& connection, const StoredResult& result, Repacker& archive, const std::string& folder) {
  const Bundle& bundle = result.results().files();
  read_part(connection, result, wire::FileRequest::FILES, bundle,
            [&](const Source& source) { archive.add(source, static_cast<Bytes>(bundle.unpacked_bytes()), folder); });
}

Delivery deliver_files(Connection& connection, const JobSpec& spec, const StoredResult& result,
                       const std::string& folder) {
  const Bundle& bundle = result.results().files();
  if (bundle.bytes() == 0) return {};
  fs::create_directories(folder);
  const TemporaryFolder unpacked(folder + "/.nightjar-fetch.");
  read_part(connection, result, wire::FileRequest::FILES, bundle, [&](const Source& source) {
    unpack(source, open_file(unpacked.path(), O_PATH).get(), {static_cast<Bytes>(bundle.unpacked_bytes())});
  });
  refuse_undeclared(unpacked.path() + "/x", spec, result.task());
  return merge(unpacked.path() + "/x", folder);
}

}  // namespace nightjar
