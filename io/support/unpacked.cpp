#include "io/support/unpacked.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <list>
#include <mutex>
#include <system_error>

namespace osem {
namespace {

struct UnpackedPart {
  std::string key;
  std::mutex mutex;
  bool was_tried = false;
  std::shared_ptr<const Descriptor> copy;
};

/// A file's times move in ticks, so a second change within the tick of the first would leave no trace.
bool has_settled(const timespec& changed) {
  using namespace std::chrono_literals;
  const auto age = std::chrono::system_clock::now().time_since_epoch() - changed.tv_sec * 1s - changed.tv_nsec * 1ns;
  return std::chrono::abs(age) > (changed.tv_nsec == 0 ? 2000ms : 20ms);
}

std::shared_ptr<UnpackedPart> remembered(const std::string& key) {
  // Enough for the arrays of several windows, in the pieces that several threads are at.
  constexpr std::size_t most_kept = 32;
  static std::mutex mutex;
  static std::list<std::shared_ptr<UnpackedPart>> latest_first;
  const std::lock_guard lock(mutex);
  const auto found = std::ranges::find(latest_first, key, &UnpackedPart::key);
  if (found != latest_first.end()) {
    latest_first.splice(latest_first.begin(), latest_first, found);
  } else {
    latest_first.emplace_front(std::make_shared<UnpackedPart>())->key = key;
    latest_first.resize(std::min(latest_first.size(), most_kept));
  }
  return latest_first.front();
}

/// Throws std::system_error.
Descriptor make_copy(const std::function<void(const AppendBytes&)>& unpack) {
  const char* chosen = std::getenv("TMPDIR");
  const FilePath folder = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";  // /tmp is often memory.
  // The outputs may need the same disk.
  const auto room = static_cast<Index>(std::filesystem::space(folder).available / 2);
  std::string name = (folder / "osem-XXXXXX").string();
  const int made = mkostemp(name.data(), O_CLOEXEC);
  check_call(made);
  close(made);
  Descriptor copy(name, O_RDWR);
  unlink(name.c_str());
  Index size = 0;
  unpack([&](std::span<const std::byte> bytes) {
    if (size + std::ssize(bytes) > room) {
      throw std::system_error(ENOSPC, std::generic_category());
    }
    write_at(*copy, size, bytes);
    size += std::ssize(bytes);
  });
  return copy;
}

}  // namespace

std::shared_ptr<const Descriptor> unpacked_copy(int source, const std::string& part,
                                                const std::function<void(const AppendBytes&)>& unpack) {
  struct stat now {};
  if (fstat(source, &now) != 0 || !has_settled(now.st_ctim)) {
    return nullptr;
  }
  const std::shared_ptr<UnpackedPart> entry = remembered(text(now.st_dev, " ", now.st_ino, " ", now.st_size, " ",
                                                              now.st_ctim.tv_sec, " ", now.st_ctim.tv_nsec, " ", part));
  const std::lock_guard lock(entry->mutex);
  if (!entry->was_tried) {
    try {
      entry->copy = std::make_shared<const Descriptor>(make_copy(unpack));
    } catch (const std::system_error&) {
      entry->copy = nullptr;
    }
    entry->was_tried = true;
  }
  return entry->copy;
}

}  // namespace osem
