#include "tools/python/call.hpp"

#include <future>

#include "tools/flags/set_flags.hpp"

namespace osem::python {
namespace {

Inputs::Held held_from(nb::handle contents) {
  if (nb::isinstance<StoredTables>(contents)) {
    return nb::cast<const StoredTables&>(contents);
  }
  if (nb::hasattr(contents, "projections")) {
    return scan_from(contents);
  }
  return volume_from(contents);
}

bool ends_soon(const std::future<void>& work) {
  constexpr std::chrono::milliseconds patience(50);
  const nb::gil_scoped_release release;
  return work.wait_for(patience) == std::future_status::ready;
}

}  // namespace

Call::Call(nb::handle call) : call_(call), has_arrays_(nb::cast<nb::dict>(call.attr("held")).size() > 0) {
  for (const auto& entry : nb::cast<nb::dict>(call.attr("held"))) {
    const FilePath name = text_from(entry.first);
    inputs_.hold(name, about_file(name, [&] { return held_from(entry.second); }));
  }
}

void Call::set(const char* command, Flags flags) const {
  std::vector<GivenFlag> typed;
  for (const auto& [key, words] : nb::cast<nb::dict>(call_.attr("words"))) {
    typed.push_back({text_from(key)});
    for (const nb::handle word : words) {
      typed.back().words.push_back(text_from(word));
    }
  }
  const nb::object config = call_.attr("config");
  set_flags({.help{.name = command, .summary{}, .example{}}, .flags = std::move(flags), .run{}}, typed,
            config.is_none() ? std::nullopt : std::optional<FilePath>(text_from(config)));
}

void Call::run(const std::function<void(const log::Recording&)>& work) {
  std::vector<log::Message> messages;
  std::future<void> done = std::async(std::launch::async, [&] {
    const log::Recording recording(log::Recording::Mode::withhold);
    try {
      work(recording);
    } catch (...) {
      messages = recording.messages();
      throw;
    }
    messages = recording.messages();
  });
  while (!ends_soon(done)) {
    interrupted_ = interrupted_ || PyErr_CheckSignals() != 0;
  }
  if (interrupted_) {
    nb::raise_python_error();
  }
  auto logged = nb::cast<nb::list>(call_.attr("messages"));
  for (const auto& [level, words] : messages) {
    const char* name = level == log::Level::detail ? "debug" : level == log::Level::info ? "info" : "warning";
    logged.append(nb::make_tuple(name, to_python(printable(words))));
  }
  done.get();
}

void Call::stop_if_interrupted() const {
  if (interrupted_) {
    throw std::runtime_error("interrupted");
  }
}

nb::list list_flags(const Flags& flags) {
  nb::list list;
  for (const Flag& flag : flags.all()) {
    list.append(nb::make_tuple(to_python(flag.key()), to_python(flag.value_name), flag.many, to_python(flag.help)));
  }
  return list;
}

}  // namespace osem::python
