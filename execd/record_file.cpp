#include "execd/record_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <boost/crc.hpp>
#include <boost/endian/conversion.hpp>
#include <boost/filesystem/directory.hpp>

#include "wire/frame.hpp"

namespace nightjar {
namespace {

constexpr std::size_t reserved_bytes = 96U << 10U;  // For an outcome with all that may travel in it.
constexpr std::size_t word_bytes = 4;

std::uint32_t checksum(std::string_view bytes) {
  boost::crc_32_type crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return crc.checksum();
}

std::uint8_t* word_at(std::string& bytes, std::size_t index) {
  return reinterpret_cast<std::uint8_t*>(&bytes[index * word_bytes]);
}

}  // namespace

ShepherdFiles::ShepherdFiles(const ClusterFolder& folder, const std::string& name)
    : record(folder.shepherds() + '/' + name + ".record"), socket(folder.shepherds() + '/' + name + ".sock") {}

std::vector<std::string> shepherd_names(const ClusterFolder& folder) {
  std::vector<std::string> names;
  boost::system::error_code missing;
  for (const auto& entry : boost::filesystem::directory_iterator(folder.shepherds(), missing)) {
    if (entry.path().extension() == ".record") names.push_back(entry.path().stem().string());
  }
  return names;
}

Fd create_record_file(const std::string& path) {
  Fd file = open_file(path, O_RDWR | O_CREAT | O_EXCL);
  if (!reserve_record(file.get(), 0)) throw_errno("cannot make room for " + path);
  return file;
}

bool reserve_record(int file, std::size_t bytes_so_far) {
  const std::size_t size = (bytes_so_far + 2 * reserved_bytes - 1) / reserved_bytes * reserved_bytes;
  if (lseek(file, 0, SEEK_END) >= static_cast<off_t>(size)) return true;
  return (errno = posix_fallocate(file, 0, static_cast<off_t>(size))) == 0;
}

void write_record(int file, const shepherd::Record& record) {
  std::string bytes(word_bytes, '\0');
  append_frame(bytes, record);
  boost::endian::store_little_u32(word_at(bytes, 0), checksum(std::string_view(bytes).substr(word_bytes)));
  if (pwrite(file, bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size())) {
    throw_errno("cannot write the shepherd's record");
  }
}

shepherd::Record read_record(const std::string& path) {
  // Not being able to read it must not pass for its being empty, or a task that has run would be started again.
  std::string bytes = read_all(open_file(path, O_RDONLY).get());
  shepherd::Record record;
  if (bytes.size() < 2 * word_bytes) return record;
  const std::size_t size = boost::endian::load_little_u32(word_at(bytes, 1));
  const auto frame = std::string_view(bytes).substr(word_bytes, word_bytes + size);
  if (checksum(frame) != boost::endian::load_little_u32(word_at(bytes, 0)) ||
      !parse(frame.substr(word_bytes), record)) {
    record.Clear();
  }
  return record;
}

std::optional<pid_t> record_holder(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (!file || fcntl(file.get(), F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

}  // namespace nightjar
