#include "execd/shepherd/kept_streams.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>

#include "core/limits.hpp"
#include "core/outcome.hpp"
#include "core/text.hpp"

namespace nightjar {

std::size_t KeptStreams::Stream::size() const {
  struct stat status{};
  stat(path.c_str(), &status);
  return static_cast<std::size_t>(status.st_size);
}

void KeptStreams::divert(shepherd::Launch& launch, Workspace& workspace) {
  for (const bool is_output : {true, false}) {
    if (!(is_output ? launch.keeps_output() : launch.keeps_errors())) continue;
    std::string& target = *(is_output ? launch.mutable_output() : launch.mutable_error())->mutable_path();
    const std::string path = workspace.lend_empty_file(is_output ? "stdout" : "stderr", launch);
    streams_.push_back({is_output, path, std::exchange(target, path)});
  }
}

bool KeptStreams::has_long_one() const {
  return std::ranges::any_of(streams_, [](const Stream& stream) { return stream.size() > limits::inline_bytes; });
}

void KeptStreams::copy_long_ones() const {
  for (const Stream& stream : streams_) {
    if (stream.size() <= limits::inline_bytes) continue;
    const Fd from = open_file(stream.path, O_RDONLY);
    Fd to = open_file(stream.usual_path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    while (checked(sendfile(to.get(), from.get(), nullptr, 1U << 30U), stream.usual_path) > 0) continue;
    checked(close(to.release()), stream.usual_path);  // A file server may say only now that it is full.
  }
}

void KeptStreams::take(Outcome& outcome, bool long_ones_were_copied) {
  for (const Stream& stream : streams_) {
    const std::size_t size = stream.size();
    if (size == 0) continue;
    const Fd file(open(stream.path.c_str(), O_RDWR | O_CLOEXEC));
    Bundle& bundle =
        *(stream.is_output ? outcome.mutable_results()->mutable_output() : outcome.mutable_results()->mutable_errors());
    bundle.set_is_plain(true);
    outcome.mutable_usage()->set_kept_streams(true);
    bundle.set_unpacked_bytes(size);
    if (size <= limits::inline_bytes || !long_ones_were_copied) {
      std::string& content = *bundle.mutable_content();
      content.resize(std::min(size, limits::inline_bytes));
      const bool was_read = pread(file.get(), content.data(), content.size(),
                                  static_cast<off_t>(size - content.size())) == std::ssize(content);
      if (!was_read) content.clear();
      bundle.set_bytes(content.size());
      if (content.size() < size) {
        fail_to_return(
            outcome, NO_FILE,
            formatted("its output could not be written to {}, and only the end is kept", cited(stream.usual_path)));
      }
    }
    std::ignore = ftruncate(file.get(), 0);
  }
}

}  // namespace nightjar
