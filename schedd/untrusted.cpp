#include "schedd/untrusted.hpp"

#include <google/protobuf/arena.h>

namespace nightjar {

bool parse_untrusted(std::string_view bytes, Message& message) {
  // Two bytes can stand for an object of hundreds, so a large one is first tried where its memory is counted.
  constexpr std::size_t harmless_bytes = 256U << 10U;
  static thread_local std::size_t allowance = 0;
  if (bytes.size() > harmless_bytes) {
    allowance = 2 * max_frame_bytes;
    google::protobuf::ArenaOptions options;
    options.max_block_size = 1U << 20U;
    options.block_alloc = [](std::size_t size) {
      if (size > allowance) throw std::bad_alloc();
      allowance -= size;
      return ::operator new(size);
    };
    options.block_dealloc = [](void* block, std::size_t) { ::operator delete(block); };
    try {
      google::protobuf::Arena arena(options);
      if (!parse(bytes, *message.New(&arena))) return false;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }
  return parse(bytes, message);
}

}  // namespace nightjar
