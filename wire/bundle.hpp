#pragma once

// A bundle is a file or a folder as a tar archive, usually compressed with zstd, whose root is called "x". It keeps
// names, contents, links and whether a file is executable or private, so equal trees give equal bytes.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "wire/file_tree.hpp"

namespace nightjar {

using Sink = std::function<void(std::string_view)>;
// What it returns is valid until the next call, and empty at the end.
using Source = std::function<std::string_view()>;

struct Packing {
  Links links = Links::kept;
  bool compresses = true;  // Other versions of zstd may give other bytes.
  Bytes most_bytes = INT64_MAX;
  // For folders too. Everything, if it is not given.
  std::function<bool(const TreeEntry&)> wants;
  // Told of links that leave the tree, and of sockets and the like, which are left out.
  std::function<void(const std::string& path)> on_left_out;
};

inline constexpr Bytes cost_of_an_entry = 512;

class TooLarge : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// What an entry counts for against a limit, which so bounds empty files too.
[[nodiscard]] inline Bytes cost_of(const TreeEntry& entry) {
  return cost_of_an_entry + (S_ISREG(entry.status.st_mode) ? entry.status.st_size : 0);
}

// Both return the size of the files, and throw std::runtime_error or whatever their sink or source does.
Bytes pack(const std::string& root, const Packing& packing, const Sink& sink);

Bytes pack_file(std::string_view content, bool is_executable, const Sink& sink);

struct Unpacking {
  Bytes most_bytes = INT64_MAX;
  bool read_only = false;  // Then files are also dated `cached_file_time`, and readable whatever the umask.
};

inline constexpr time_t cached_file_time = 946'684'800;  // 2000, since some formats cannot hold 1970.

// As "x" in that folder, where nothing may be yet. Nothing in a bundle can make it write elsewhere, or leave a link
// that leads elsewhere.
Bytes unpack(const Source& source, int folder, const Unpacking& unpacking);

// The file at that path within a folder, or with no path the one that is the bundle. Says whether it was there.
bool unpack_file(const Source& source, Bytes most_bytes, const Sink& sink, const std::string& path = {});

namespace bundles {
class Writer;
}

// Makes one plain tar archive for a user of any number of bundles. What would lead out of its folder is left out.
class Repacker {
 public:
  explicit Repacker(const Sink& sink);
  ~Repacker();

  void add(const Source& source, Bytes most_bytes, const std::string& folder);
  void finish();

 private:
  std::unique_ptr<bundles::Writer> output_;
};

struct Survey {
  std::string fingerprint;  // It changes when a file does.
  Bytes bytes = 0;
  std::size_t files = 0;
  Time last_change;
};

[[nodiscard]] Survey survey_tree(const std::string& root, Links links);

}  // namespace nightjar
