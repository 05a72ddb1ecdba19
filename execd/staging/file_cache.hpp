#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "core/units.hpp"

namespace nightjar {

class Cancelled : public std::runtime_error {
 public:
  Cancelled() : runtime_error("it was cancelled") {}
};

// Unpacked bundles, each a folder NAME with the read-only "x" in it, and a NAME.note of its size. Any thread may call.
class FileCache {
 public:
  // The folder stays for as long as this does.
  using Hold = std::shared_ptr<const std::string>;
  // Unpacks into that folder, and returns the size.
  using Fill = std::function<Bytes(int folder)>;

  // Takes over what an earlier one left, except what a power cut may have torn.
  explicit FileCache(std::string folder);

  // Of several who ask at once, one fills it. Only the daemon can enter the folder, unless it `is_public`.
  [[nodiscard]] Hold obtain(const std::string& name, bool is_public, const Fill& fill,
                            const std::stop_token& stop = {});
  // Null if it is not there.
  [[nodiscard]] Hold find(const std::string& name);

  // Removes the least lately used that nothing holds, until the rest are within the limit.
  void trim(Bytes limit);
  // Makes the large ones outlast a reboot. It is left until after their first task has started.
  void make_durable();
  [[nodiscard]] Bytes size();

 private:
  struct Entry {
    Hold path;  // Null while it is being filled.
    Bytes bytes = 0;
    std::uint64_t last_use = 0;
    bool is_durable = false;
  };

  [[nodiscard]] std::string path_of(const std::string& name) const { return folder_ + '/' + name; }
  void write_note(const std::string& name, Bytes bytes, const std::string& boot) const;

  std::string folder_;
  std::string boot_;
  std::mutex mutex_;
  std::condition_variable_any filled_;
  std::map<std::string, Entry> entries_;
  Bytes size_ = 0;
  std::uint64_t uses_ = 0;
};

}  // namespace nightjar
