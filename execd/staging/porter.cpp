#include "execd/staging/porter.hpp"

#include <boost/algorithm/hex.hpp>

#include "core/staging.hpp"
#include "core/text.hpp"

namespace nightjar {

using Request = wire::FileRequest;

std::string Porter::obtain(const Request& place, const Bundle* known, const std::string& keeper) {
  Download download(ask_, place, known);
  const auto fill = [&](int into) {
    Bytes bytes = 0;
    download.read([&](const Source& source) { bytes = unpack(source, into, {most_bytes_, true}); });
    return bytes;
  };
  names_.push_back(formatted("{}-{}", keeper, boost::algorithm::hex_lower(download.bundle().hash())));
  return *holds_.emplace_back(cache_.obtain(names_.back(), place.part() == Request::BUILD, fill, stop_)) + "/x";
}

void Porter::bring_feed(const TaskFolder& folder, Request place, const Feed& feed, const std::string& name,
                        const std::string& keeper) {
  const std::string file = for_task(feed.file(), place.attempt().task());
  std::uint32_t found = 0;
  for (bool has_more = true; has_more; cache_.trim(INT64_MAX)) {
    place.set_verb(Request::PROBE);
    const wire::FileReply page = ask_(place);
    place.set_verb(Request::READ);
    for (const StoredResult& source : page.sources()) {
      *place.mutable_source() = id_of({JobId{feed.job()}, source.task(), source.attempt()});
      found += source.decisive() ? 1 : 0;
      const Bundle& bundle = source.results().files();
      const std::string tree = bundle.bytes() > 0 ? obtain(place, &bundle, keeper) : "";
      if (source.decisive() && !file.empty() && (tree.empty() || !file_exists(tree + '/' + file)))
        throw std::runtime_error(formatted("job {} sent back no {}", feed.job(), cited(file)));
      if (tree.empty()) continue;
      folder.link_input(file.empty() ? tree : tree + '/' + file,
                        feed.kind() == Feed::EVERY_TASK ? formatted("{}/{}", name, source.task()) : name);
      // There may be more of these than the cache could hold, and the folder's links need nothing more of it.
      if (feed.kind() == Feed::EVERY_TASK) holds_.pop_back(), names_.pop_back();
    }
    has_more = !page.sources().empty() && (feed.kind() == Feed::EVERY_TASK || found == 0);
  }
  if (found < feed.least_results())
    throw std::runtime_error(
        formatted("the scheduler no longer has all the results of job {}; submit the flow afresh", feed.job()));
}

Staging Porter::bring(const TaskFolder& folder, const JobRecord& job, const LiveAttempt& attempt) {
  Request place;
  *place.mutable_attempt() = attempt.id();
  const auto carry = [&](Request::Part part, const std::string& name, const std::function<void()>& work) {
    place.set_part(part);
    try {
      work();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(formatted("can't bring {} to its host: {}", cited(name), error.what()));
    }
  };
  // The cache goes by user, since knowing a hash must give no access to another's file.
  const std::string owner = std::to_string(job.owner().uid());
  for (int index = 0; index < job.spec().inputs_size(); ++index) {
    const Input& input = job.spec().inputs(index);
    const std::string& name = folder.note().inputs(index);
    place.set_input(static_cast<std::uint32_t>(index));
    carry(input.has_feed() ? Request::FEED : Request::INPUT, name, [&] {
      if (input.has_feed()) return bring_feed(folder, place, input.feed(), name, owner);
      folder.link_input(obtain(place, input.per_task() ? nullptr : &input.bundle(), owner), name);
    });
  }
  Staging staging{folder.path()};
  for (const ApplicationFile& build : attempt.application().builds())
    carry(Request::BUILD, attempt.application().name(),
          [&] { staging.application = obtain(place, &build.bundle(), "BUILD"); });
  for (const ApplicationFile& licence : attempt.application().licences())
    carry(Request::LICENCE, licence.name(),
          [&] { folder.link_input(obtain(place, &licence.bundle(), "LICENCE"), licence.name()); });
  if (attempt.checkpoints()) folder.restore_checkpoint(ask_, most_bytes_);
  folder.hand_over(names_);
  return staging;
}

}  // namespace nightjar
