#pragma once

// OpenSSL's objects as owned values, to and from PEM.

#include <openssl/err.h>
#include <openssl/pem.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace nightjar {

template <class Result>
Result needed(Result result, const char* what) {
  if (result) return result;
  ERR_clear_error();
  throw std::runtime_error(what);
}

template <class Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

template <class Object>
[[nodiscard]] Owned<Object> owned(Object* object, void (*release)(Object*), const char* what = "OpenSSL failed") {
  return {needed(object, what), release};
}

template <class Object>
[[nodiscard]] Owned<Object> from_pem(const std::string& pem, Object* (*read)(BIO*, Object**, pem_password_cb*, void*),
                                     void (*release)(Object*)) {
  const auto text = owned(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  const auto no_password = [](char*, int, int, void*) { return -1; };
  return owned(read(text.get(), nullptr, no_password, nullptr), release, "a key or certificate is damaged");
}

template <class Write, class... Arguments>
[[nodiscard]] std::string to_pem(Write write, Arguments... arguments) {
  const auto text = owned(BIO_new(BIO_s_mem()), BIO_free_all);
  needed(write(text.get(), arguments...), "cannot write a key or certificate");
  std::string pem(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

}  // namespace nightjar
