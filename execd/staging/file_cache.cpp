#include "execd/staging/file_cache.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/filesystem.hpp>

#include "core/text.hpp"
#include "wire/file_tree.hpp"

namespace nightjar {
namespace {

namespace fs = boost::filesystem;

constexpr const char* any_boot = "durable";
constexpr Bytes least_cost = 16 << 10;  // On the disk, with its folder and note.
constexpr Bytes worth_a_sync = 1 << 20;
constexpr std::size_t most_entries = 2000;

}  // namespace

FileCache::FileCache(std::string folder) : folder_(std::move(folder)), boot_(boot_id()) {
  mkdir(folder_.c_str(), 0711);
  const std::vector<fs::path> paths{fs::directory_iterator(folder_), fs::directory_iterator()};
  for (const fs::path& path : paths) {
    const std::string name = path.stem().string();
    const auto words = split_words(read_file(path_of(name) + ".note").value_or(""));
    if (words.size() != 2 || (words[1] != boot_ && words[1] != any_boot) || !file_exists(path_of(name))) {
      remove_tree(path.string());
    } else if (path.extension().empty()) {
      const Bytes bytes = parse_number<Bytes>(words[0]).value_or(0);
      entries_[name] = {std::make_shared<std::string>(path.string()), bytes, 0, words[1] == any_boot};
      size_ += bytes;
    }
  }
}

void FileCache::write_note(const std::string& name, Bytes bytes, const std::string& boot) const {
  write_all(open_file(path_of(name) + ".note", O_WRONLY | O_CREAT | O_TRUNC).get(), formatted("{} {}\n", bytes, boot));
}

FileCache::Hold FileCache::obtain(const std::string& name, bool is_public, const Fill& fill,
                                  const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!filled_.wait(lock, stop, [&] { return !entries_.contains(name) || entries_.at(name).path; })) throw Cancelled();
  Entry& entry = entries_[name];
  entry.last_use = ++uses_;
  if (entry.path) return entry.path;

  lock.unlock();
  const std::string path = path_of(name);
  Bytes bytes = 0;
  try {
    checked(mkdir(path.c_str(), is_public ? 0711 : 0700), path);
    bytes = least_cost + fill(open_file(path, O_PATH | O_DIRECTORY).get());
    write_note(name, bytes, boot_);
  } catch (...) {
    remove_tree(path);
    lock.lock();
    entries_.erase(name);
    filled_.notify_all();
    throw;
  }
  lock.lock();
  size_ += entry.bytes = bytes;
  filled_.notify_all();
  return entry.path = std::make_shared<std::string>(path);
}

FileCache::Hold FileCache::find(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return entries_.contains(name) ? entries_.at(name).path : nullptr;
}

void FileCache::trim(Bytes limit) {
  const auto claim = [](const auto& each) {
    return std::pair(each.second.path.use_count() != 1, each.second.last_use);
  };
  for (std::unique_lock lock(mutex_); !entries_.empty() && (size_ > limit || entries_.size() > most_entries);
       lock.lock()) {
    const auto oldest = std::ranges::min_element(entries_, {}, claim);
    if (claim(*oldest).first) return;
    const std::string path = *oldest->second.path;
    const std::string rubbish = path_of(random_name());
    unlink((path + ".note").c_str());
    rename(path.c_str(), rubbish.c_str());
    size_ -= oldest->second.bytes;
    entries_.erase(oldest);
    lock.unlock();
    remove_tree(rubbish);
  }
}

void FileCache::make_durable() {
  std::vector<std::tuple<std::string, Bytes, Hold>> fresh;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [name, entry] : entries_) {
      if (entry.bytes >= worth_a_sync && !std::exchange(entry.is_durable, true))
        fresh.emplace_back(name, entry.bytes, entry.path);
    }
  }
  if (fresh.empty()) return;
  checked(syncfs(open_file(folder_, O_RDONLY).get()), folder_);
  for (const auto& [name, bytes, hold] : fresh) write_note(name, bytes, any_boot);
}

Bytes FileCache::size() {
  const std::lock_guard lock(mutex_);
  return size_;
}

}  // namespace nightjar
