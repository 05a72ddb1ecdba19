#include "wire/host_papers.hpp"

#include <sys/stat.h>

#include "core/text.hpp"
#include "wire/posix.hpp"

namespace nightjar {

HostPapers::HostPapers(const ClusterFolder& folder)
    : folder_(folder.papers()),
      key_(read_file(folder_ + "/key.pem").value_or("")),
      certificate_(read_file(folder_ + "/certificate.pem").value_or("")),
      authority_(read_file(folder_ + "/authority.pem").value_or("")),
      schedulers_(read_file(folder_ + "/schedulers").value_or("")) {}

std::vector<std::string> HostPapers::schedulers() const { return split_words(schedulers_); }

void HostPapers::keep_key(const std::string& key) { write("/key.pem", key_, key); }

void HostPapers::keep(const wire::Papers& papers) {
  write("/authority.pem", authority_, papers.authority());
  write("/certificate.pem", certificate_, papers.certificate());
  if (!papers.schedulers().empty()) write("/schedulers", schedulers_, join(papers.schedulers(), "\n") + '\n');
}

void HostPapers::write(const char* name, std::string& kept, const std::string& content) const {
  if (content.empty() || content == kept) return;
  kept = content;  // It serves until the next start, even if the disk is full.
  mkdir(folder_.c_str(), 0700);
  replace_file(folder_ + name, content, 0600);
}

}  // namespace nightjar
