#include "wire/certificates.hpp"

#include <openssl/ec.h>
#include <openssl/sha.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <bit>

#include "wire/openssl.hpp"
#include "wire/posix.hpp"

namespace nightjar {
namespace {

constexpr std::array<std::string_view, 5> kind_names{"member", "scheduler host", "scheduler", "authority", "donor"};

Owned<EVP_PKEY> private_key(const std::string& pem) { return from_pem(pem, PEM_read_bio_PrivateKey, EVP_PKEY_free); }

Owned<X509> x509_of(const std::string& pem) { return from_pem(pem, PEM_read_bio_X509, X509_free); }

void add_to_name(X509* certificate, int field, std::string_view value) {
  needed(X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), field, V_ASN1_UTF8STRING,
                                    reinterpret_cast<const unsigned char*>(value.data()),
                                    static_cast<int>(value.size()), -1, 0),
         "cannot name a certificate");
}

std::string part_of_name(X509* certificate, int field) {
  std::array<char, 512> text{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), field, text.data(), text.size());
  return text.data();
}

Time time_in(const ASN1_TIME* time) {
  std::tm fields{};
  needed(ASN1_TIME_to_tm(time, &fields), "a certificate's dates are damaged");
  return Time{std::chrono::seconds(timegm(&fields))};
}

// With no issuer, it signs itself.
std::string sign(const Certified& subject, X509* issuer, const std::string& key, const std::string& other_names = {}) {
  const auto made = owned(X509_new(), X509_free);
  X509* const certificate = made.get();
  X509_set_version(certificate, X509_VERSION_3);
  std::array<char, sizeof(std::uint64_t)> serial{};
  random_bytes(serial.size()).copy(serial.data(), serial.size());
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), std::bit_cast<std::uint64_t>(serial) | 1U);
  add_to_name(certificate, NID_organizationalUnitName, kind_names.at(static_cast<std::size_t>(subject.kind)));
  add_to_name(certificate, NID_commonName, subject.name);
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer != nullptr ? issuer : certificate));
  ASN1_TIME_set(X509_getm_notBefore(certificate), micros(subject.issued) / 1'000'000);
  ASN1_TIME_set(X509_getm_notAfter(certificate), (micros(subject.expires) + 999'999) / 1'000'000);
  needed(X509_set_pubkey(certificate, from_pem(subject.public_key, PEM_read_bio_PUBKEY, EVP_PKEY_free).get()),
         "cannot certify that key");

  const auto extend = [&](int field, const char* value) {
    const auto extension = owned(X509V3_EXT_conf_nid(nullptr, nullptr, field, value), X509_EXTENSION_free);
    needed(X509_add_ext(certificate, extension.get(), -1), "cannot extend a certificate");
  };
  const bool is_authority = subject.kind == Certified::Kind::authority;
  if (!other_names.empty()) extend(NID_subject_alt_name, other_names.c_str());
  extend(NID_basic_constraints, is_authority ? "critical,CA:TRUE,pathlen:0" : "critical,CA:FALSE");
  extend(NID_key_usage, is_authority ? "critical,keyCertSign" : "critical,digitalSignature");
  if (!is_authority)
    extend(NID_ext_key_usage, subject.kind == Certified::Kind::scheduler ? "serverAuth" : "clientAuth");
  needed(X509_sign(certificate, private_key(key).get(), EVP_sha256()), "cannot sign a certificate");
  return to_pem(PEM_write_bio_X509, certificate);
}

}  // namespace

std::string sha256(std::string_view bytes) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return hash;
}

std::string new_key() {
  const auto key = owned(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  return to_pem(PEM_write_bio_PrivateKey, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
}

std::string public_key_of(const std::string& key) { return to_pem(PEM_write_bio_PUBKEY, private_key(key).get()); }

Authority new_authority(Time now) {
  Authority authority;
  authority.set_key(new_key());
  authority.set_certificate(sign({"Nightjar " + random_name(), Certified::Kind::authority,
                                  public_key_of(authority.key()), now, now + std::chrono::years(100)},
                                 nullptr, authority.key()));
  return authority;
}

std::string issue_certificate(const Authority& authority, const Certified& subject) {
  return sign(subject, x509_of(authority.certificate()).get(), authority.key());
}

std::string web_certificate(const std::vector<std::string>& hosts, const std::string& key, Time now) {
  using std::chrono::days;
  std::string names = "DNS:localhost";
  for (const std::string& host : hosts) {
    const bool is_number = host.contains(':') || host.find_first_not_of("0123456789.") == std::string::npos;
    names += (is_number ? ",IP:" : ",DNS:") + host;
  }
  // Some browsers accept no longer life.
  return sign({"Nightjar", Certified::Kind::scheduler, public_key_of(key), now - days(1), now + days(820)}, nullptr,
              key, names);
}

Time expiry_of(const std::string& certificate) { return time_in(X509_get0_notAfter(x509_of(certificate).get())); }

Certified read_certificate(const std::string& certificate) { return read_certificate(x509_of(certificate).get()); }

Certified read_certificate(X509* x509) {
  const auto* const kind = std::ranges::find(kind_names, part_of_name(x509, NID_organizationalUnitName));
  needed(kind != kind_names.end(), "a certificate is not one of Nightjar's");
  return {part_of_name(x509, NID_commonName), static_cast<Certified::Kind>(kind - kind_names.begin()),
          to_pem(PEM_write_bio_X509_PUBKEY, X509_get_X509_PUBKEY(x509)), time_in(X509_get0_notBefore(x509)),
          time_in(X509_get0_notAfter(x509))};
}

bool is_issued_by(const Authority& authority, const std::string& certificate) {
  const bool is_signed =
      X509_verify(x509_of(certificate).get(), X509_get0_pubkey(x509_of(authority.certificate()).get())) == 1;
  ERR_clear_error();
  return is_signed;
}

}  // namespace nightjar
