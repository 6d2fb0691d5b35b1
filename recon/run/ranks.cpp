#include "recon/run/ranks.hpp"

#include <array>
#include <sstream>

namespace osem {
namespace {

std::string join(const std::vector<std::string>& words) {
  std::string joined;
  for (const std::string& word : words) {
    joined += word + '\0';
  }
  return joined;
}

std::vector<std::string> unjoin(const std::string& all) {
  std::vector<std::string> words;
  std::istringstream stream(all);
  for (std::string word; std::getline(stream, word, '\0');) {
    words.push_back(word);
  }
  return words;
}

template <class Values>
std::span<std::byte> bytes_of(Values& values) {
  return std::as_writable_bytes(std::span(values));
}

}  // namespace

Ranks::Ranks(Messenger* messenger)
    : messenger_(messenger), place_(messenger != nullptr ? messenger->place() : RankPlace{}) {}

std::vector<std::string> Ranks::broadcast(const std::vector<std::string>& words) const {
  if (messenger_ == nullptr) {
    return words;
  }
  std::string joined = join(words);
  std::array size{joined.size()};
  messenger_->broadcast(bytes_of(size));
  joined.resize(size[0]);
  messenger_->broadcast(bytes_of(joined));
  return unjoin(joined);
}

void Ranks::send(const Parcel& parcel) const {
  std::string joined = join(parcel.words);
  std::array<Index, 3> head{parcel.item, std::ssize(joined), std::ssize(parcel.values)};
  messenger_->send(bytes_of(head));
  messenger_->send(bytes_of(joined));
  messenger_->send(std::as_bytes(std::span(parcel.values)));
}

std::optional<Parcel> Ranks::receive() const {
  const std::optional<Index> sender = messenger_ != nullptr ? messenger_->sender() : std::nullopt;
  if (!sender) {
    return std::nullopt;
  }
  std::array<Index, 3> head{};
  messenger_->receive(*sender, bytes_of(head));
  std::string joined(head[1], ' ');
  messenger_->receive(*sender, bytes_of(joined));
  Parcel parcel{head[0], unjoin(joined), Buffer<float>(head[2])};
  messenger_->receive(*sender, bytes_of(parcel.values));
  return parcel;
}

}  // namespace osem
