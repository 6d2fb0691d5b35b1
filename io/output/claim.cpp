#include "io/output/claim.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <set>
#include <tuple>

namespace osem {
namespace {

/// A signal comes to the whole process, so the whole process's claims are listed.
struct OpenClaims {
  std::mutex mutex;
  std::set<const Claim*> claims;
};

OpenClaims& open_claims() {
  static OpenClaims& instance = *new OpenClaims;  // Never destroyed: a signal may come while the process exits.
  return instance;
}

std::string hidden_stem(const FilePath& file) {
  constexpr std::size_t longest = 200;  // A name has at most 255 bytes.
  const std::string name = file.filename().string();
  const std::string part = name.size() > longest ? fmt::format("{:x}", std::hash<std::string>{}(name)) : name;
  return (file.parent_path() / text(".", part, ".osem-")).string();
}

/// Any other failure than another holder's is a file system that has no locks.
Descriptor take_lock(const FilePath& path) {
  while (true) {
    Descriptor lock(path, O_RDWR | O_CREAT);
    if (flock(*lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      throw InputError("is being written by another run: wait for it to end, or choose another name");
    }
    // Otherwise its last holder removed it between the two calls above.
    if (lock.is_at(path)) {
      return lock;
    }
  }
}

std::uint64_t new_token() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>()(source);
}

FilePath temporary_name(const std::string& stem, std::uint64_t token, Claim::Use use) {
  return text(stem, use == Claim::Use::output ? "new-" : "draft-", fmt::format("{:x}", token));
}

void remove_temporaries(const std::string& stem, std::uint64_t token) {
  for (const Claim::Use use : {Claim::Use::output, Claim::Use::draft}) {
    unlink(temporary_name(stem, token, use).c_str());
  }
}

}  // namespace

Claim::Claim(const FilePath& file) : stem_(hidden_stem(file)), token_(new_token()) {
  const auto delay = delay_abandoning();
  const int lock = *lock_.emplace(take_lock(hidden("lock")));
  if (std::uint64_t earlier = 0; read_at(lock, 0, std::as_writable_bytes(std::span(&earlier, 1)))) {
    remove_temporaries(stem_, earlier);
    check_call(faccessat(AT_FDCWD, file.parent_path().c_str(), W_OK, AT_EACCESS));
  }
  // If this fails, as on a full disk, so will the output, and it gives the cause.
  std::ignore = write(lock, &token_, sizeof(token_));
  open_claims().claims.insert(this);
}

Claim::~Claim() {
  const auto delay = delay_abandoning();
  remove_files();
  open_claims().claims.erase(this);
}

FilePath Claim::new_temporary(Use use) const {
  const auto delay = delay_abandoning();
  FilePath path = temporary_name(stem_, token_, use);
  unlink(path.c_str());
  const Descriptor created(path, O_WRONLY | O_CREAT | O_EXCL);
  return path;
}

void Claim::remove_files() const {
  remove_temporaries(stem_, token_);
  unlink(hidden("lock").c_str());
}

std::unique_lock<std::mutex> delay_abandoning() { return std::unique_lock(open_claims().mutex); }

void abandon_claims() {
  delay_abandoning().release();
  for (const Claim* claim : open_claims().claims) {
    claim->remove_files();
  }
}

}  // namespace osem
