#include "tools/python/call.hpp"

#include <future>

#include "tools/flags/set_flags.hpp"

namespace osem::python {
namespace {

/// Of an osem._call.Held, whose arrays must outlive it.
Value input_from(nb::handle held) {
  const std::string name = text_from(held.attr("name"));
  const nb::object contents = held.attr("contents");
  return about_file(name, [&]() -> Value {
    if (nb::isinstance<StoredTables>(contents)) {
      return {in_memory<TableHints>(name, nb::cast<StoredTables>(contents))};
    }
    if (nb::hasattr(contents, "projections")) {
      return {in_memory(name, scan_in_memory(scan_from(contents)))};
    }
    return {in_memory(name, volume_from(contents))};
  });
}

Value value_from(nb::handle object) {
  if (nb::isinstance<nb::list>(object)) {
    Value::List items;
    for (const nb::handle item : object) {
      items.push_back(value_from(item));
    }
    return {items};
  }
  if (nb::isinstance<nb::bool_>(object)) {
    return {nb::cast<bool>(object)};
  }
  if (Index whole = 0; nb::isinstance<nb::int_>(object) && nb::try_cast(object, whole)) {
    return {whole};
  }
  if (nb::isinstance<nb::bytes>(object)) {
    return {text_from(object)};
  }
  return nb::hasattr(object, "contents") ? input_from(object) : Value{nb::cast<double>(object)};
}

bool ends_soon(const std::future<void>& work) {
  constexpr std::chrono::milliseconds patience(50);
  const nb::gil_scoped_release release;
  return work.wait_for(patience) == std::future_status::ready;
}

}  // namespace

Call::Call(nb::handle call) : call_(call), has_arrays_(nb::cast<bool>(call.attr("has_arrays"))) {}

void Call::set(const char* command, Flags flags) const {
  Values typed;
  for (const auto& [key, value] : nb::cast<nb::dict>(call_.attr("values"))) {
    typed[text_from(key)] = value_from(value);
  }
  const nb::object config = call_.attr("config");
  set_flags({.help{.name = command, .summary{}, .example{}}, .flags = std::move(flags), .run{}}, typed,
            config.is_none() ? std::nullopt : std::optional<FilePath>(text_from(config)));
}

void Call::run(const std::function<void()>& work) {
  std::vector<log::Message> messages;
  std::future<void> done = std::async(std::launch::async, [&] {
    const log::Recording recording;
    try {
      work();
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
    const char* name = level == Level::detail ? "debug" : level == Level::info ? "info" : "warning";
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
    list.append(nb::make_tuple(to_python(flag.key()), to_python(flag.value_name), to_python(flag.help)));
  }
  return list;
}

}  // namespace osem::python
