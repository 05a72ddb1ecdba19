#pragma once

#include <openssl/evp.h>

#include <string>

#include "core/limits.hpp"
#include "wire/openssl.hpp"

namespace nightjar {

// SHA-256, of bytes that come in pieces.
class Digest {
 public:
  Digest() { EVP_DigestInit(context_.get(), EVP_sha256()); }

  Digest& add(std::string_view bytes) {
    EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
    return *this;
  }

  // Only once.
  [[nodiscard]] std::string finish() {
    std::string hash(limits::hash_bytes, '\0');
    EVP_DigestFinal(context_.get(), reinterpret_cast<unsigned char*>(hash.data()), nullptr);
    return hash;
  }

 private:
  Owned<EVP_MD_CTX> context_ = owned(EVP_MD_CTX_new(), EVP_MD_CTX_free);
};

}  // namespace nightjar
