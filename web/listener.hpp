#pragma once

#include <list>
#include <mutex>

#include "web/http.hpp"
#include "wire/worker.hpp"

namespace nightjar {

// Gives each connection a thread. When there are too many, it closes the one that has gone longest without showing a
// token, so those who only hold connections open keep nobody out.
class WebListener {
 public:
  WebListener(Fd socket, WebTls tls, HttpHandler handle);

 private:
  // Its threads outlast the listener.
  struct Shared {
    WebTls tls;
    HttpHandler handle;
    std::mutex mutex;
    std::list<int> strangers;
    std::size_t connections = 0;
  };

  void admit(Fd socket);
  static void serve(Shared& shared, Peer& peer);

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  Worker acceptor_;
};

}  // namespace nightjar
