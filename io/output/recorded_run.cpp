#include "io/output/recorded_run.hpp"

#include <array>

#include "data/metadata.hpp"
#include "data/support/words.hpp"

namespace osem {
namespace {

constexpr std::array run_attributes{"command", "config", "input_checksums"};
constexpr const char* origin_prefix = "origin_";

std::optional<RecordedRun> find_run(const Attributes& attributes, const std::string& prefix) {
  if (!attributes.contains(prefix + "command") || !attributes.contains(prefix + "config")) {
    return std::nullopt;
  }
  RecordedRun run{find_text(attributes, prefix + "command"), find_text(attributes, prefix + "config")};
  const Attributes checksums = parse_attributes(find_text(attributes, prefix + "input_checksums"));
  for (const auto& entry : checksums) {
    run.inputs.push_back({entry.first, find_text(checksums, entry.first)});
  }
  return run;
}

}  // namespace

std::optional<RecordedRun> find_run(const Attributes& attributes) { return find_run(attributes, ""); }

std::optional<RecordedRun> find_origin(const Attributes& attributes) { return find_run(attributes, origin_prefix); }

Attributes as_origin(const Attributes& attributes) {
  const std::string prefix = find_origin(attributes) ? origin_prefix : "";
  Attributes origin;
  for (const std::string name : run_attributes) {
    if (const auto found = attributes.find(prefix + name); found != attributes.end()) {
      origin[origin_prefix + name] = found->second;
    }
  }
  return origin;
}

Attributes without_runs(Attributes attributes) {
  for (const std::string prefix : {"", origin_prefix}) {
    if (find_run(attributes, prefix)) {
      for (const char* name : run_attributes) {
        attributes.erase(prefix + name);
      }
    }
  }
  return attributes;
}

}  // namespace osem
