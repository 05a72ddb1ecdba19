#include "wire/splice.hpp"

namespace nightjar {

Splice::Splice(std::unique_ptr<Link> near, std::unique_ptr<Link> far, std::size_t most_unsent, const Ending& on_end)
    : near_(std::move(near)), far_(std::move(far)) {
  for (const auto& way : {std::pair(near_.get(), far_.get()), std::pair(far_.get(), near_.get())}) {
    const auto pass_on = [way, most_unsent, on_end](std::string_view frame) {
      way.second->unsent_bytes() > most_unsent ? on_end(*way.second, *way.first) : way.second->forward(frame);
    };
    way.first->set_handlers({pass_on, [way, on_end] { on_end(*way.first, *way.second); }});
  }
}

}  // namespace nightjar
