#include <unistd.h>

#include <deque>

#include "bench/load/load.hpp"
#include "cli/client/submitting.hpp"
#include "core/submission.hpp"
#include "wire/event_loop.hpp"
#include "wire/unix_socket.hpp"

namespace nightjar {

void simulate_users(const ClusterFolder& folder, const Crowd& crowd) {
  const SubmitContext context = own_context();
  Draft draft = draft_job(crowd.words, context);
  wire::Request submission;
  *submission.mutable_submit() = request_for(draft, context);
  *submission.mutable_submit()->mutable_spec() = draft.spec;

  EventLoop loop;
  std::deque<std::unique_ptr<Link>> links;
  std::size_t sent = 0;
  std::size_t answered = 0;
  const std::string run = random_bytes(8);
  const auto ask = [&](std::size_t index, const wire::Reply& last) {
    if (crowd.lists_too && index % 2 == 1) {
      wire::Request listing;
      listing.mutable_list()->set_after_job(last.listing().continue_after());
      return links[index]->send(listing);
    }
    if (sent == crowd.requests && crowd.requests > 0) return;
    submission.set_key(run + std::to_string(++sent));
    links[index]->send(submission);
  };
  for (std::size_t index = 0; index < crowd.connections; ++index) {
    checked(seteuid(crowd.first_user + static_cast<uid_t>(index % crowd.users)), "seteuid");
    Fd socket = connect_to(folder.socket());
    checked(seteuid(getuid()), "seteuid");
    const auto on_reply = [&, index](std::string_view frame) {
      wire::Reply reply;
      if (!parse(frame, reply) || reply.has_failure()) throw std::runtime_error(reply.failure().message());
      if (reply.has_submitted() && ++answered == crowd.requests) loop.stop();
      ask(index, reply);
    };
    links.push_back(
        loop.link(std::move(socket), {on_reply, [] { throw std::runtime_error("the scheduler has gone"); }}));
    ask(index, {});
  }
  loop.run();
}

}  // namespace nightjar
