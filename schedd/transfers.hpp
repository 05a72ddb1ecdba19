#pragma once

#include <array>

#include "schedd/archive.hpp"
#include "schedd/file_store.hpp"

namespace nightjar {

// Decides who may read and write which bundle, and has that done on other threads, so that it never holds up dispatch.
// Requests throw InputError.
class Transfers {
 public:
  Transfers(EventLoop& loop, Leader& leader, Archive& archive, std::string folder);

  void serve_host(const std::shared_ptr<Client>& client, wire::FileRequest request);
  void serve_user(const std::shared_ptr<Client>& client, wire::FileRequest request);
  void list_results(const std::shared_ptr<Client>& client, const wire::ListResults& request);
  void note_fetched(const std::shared_ptr<Client>& client, const wire::Fetched& request);

  void on_leading();
  void on_committed(const Effects& effects);

 private:
  using Work = std::function<wire::FileReply(const wire::FileRequest&)>;

  void serve_feed(const std::shared_ptr<Client>& client, UserId owner, const Feed& feed,
                  const wire::FileRequest& request);
  void read(const std::shared_ptr<Client>& client, std::string path, FileStore::Slice slice, wire::FileRequest request);
  // Work with equal keys is done in order.
  void answer(const std::shared_ptr<Client>& client, const std::string& key, wire::FileRequest request, Work work);
  [[nodiscard]] EventLoop& lane(const std::string& key);
  void sweep_within(Duration delay);
  void sweep();

  EventLoop& loop_;
  Leader& leader_;
  Archive& archive_;
  FileStore store_;
  std::unique_ptr<Timer> sweep_;
  Duration sweep_at_ = Duration::max();
  std::array<std::unique_ptr<Worker>, 4>
      lanes_;  // Started when first needed, like the sweeps: most sites stage nothing.
};

}  // namespace nightjar
