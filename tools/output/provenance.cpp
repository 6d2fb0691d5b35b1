#include "tools/output/provenance.hpp"

#include <algorithm>

#include "data/metadata.hpp"
#include "data/support/words.hpp"
#include "tools/flags/config.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

/// Links keep their names, so `..` is resolved by the file system and not by dropping the name before it.
std::string absolute_name(const FilePath& path) {
  FilePath whole;
  for (const FilePath& part : absolute(path)) {
    std::error_code error;
    if (const FilePath parent = part == ".." ? canonical(whole / part, error) : FilePath(); !parent.empty()) {
      whole = parent;
    } else if (part != "." && !part.empty()) {
      whole /= part;
    }
  }
  return whole.string();
}

}  // namespace

Attributes provenance(std::string_view command, const std::vector<GivenFlag>& given, const RunInputs& inputs,
                      Checksums& checksums) {
  Attributes input_checksums;
  std::vector<std::string> contents;
  for (const RunInputs::Input& input : inputs.given()) {
    contents.push_back(checksums.of(input));
    input_checksums[absolute_name(input.name)] = contents.back();
  }
  std::vector<GivenFlag> by_path = given;
  std::vector<GivenFlag> by_content;
  for (GivenFlag& flag : by_path) {
    GivenFlag& hashed = by_content.emplace_back(flag);
    for (std::size_t index = 0; flag.is_path && index < flag.words.size(); ++index) {
      // A word may also name a method, an array in memory, or a file in each of its parts.
      const std::string word = flag.words[index];
      std::vector<std::string> paths;
      std::vector<std::string> hashes;
      for (const std::string_view part :
           input_checksums.contains(absolute_name(word)) ? std::vector{word} : split(word, ',')) {
        const std::string path = absolute_name(part);
        paths.emplace_back(input_checksums.contains(path) ? path : std::string(part));
        hashes.emplace_back(input_checksums.contains(path) ? find_text(input_checksums, path) : std::string(part));
      }
      flag.words[index] = joined(paths, ",");
      hashed.words[index] = joined(hashes, ",");
    }
  }
  // It changes no value, and a batch that is run again with it keeps what it has finished.
  std::erase_if(by_content, [](const GivenFlag& flag) { return flag.name == "accept"; });
  std::ranges::sort(by_content, {}, &GivenFlag::name);
  std::ranges::sort(contents);
  by_content.push_back({"inputs", contents});
  Attributes made{{"command", std::string(command)},
                  {"config", config_text(by_path)},
                  {"input_checksums", json_text(input_checksums)},
                  {"osem_version", OSEM_VERSION},
                  {"fingerprint", hash_text(text(command, " ", OSEM_VERSION, "\n", config_text(by_content)))}};
  if (inputs.are_clinical()) {
    made[identifiers_attribute] = "kept";
  }
  return made;
}

Attributes provenance(std::string_view command, const std::vector<GivenFlag>& given, const RunInputs& inputs) {
  Checksums checksums;
  return provenance(command, given, inputs, checksums);
}

Attributes with_record(Attributes settings, const Attributes& provenance, const std::vector<std::string>& warnings) {
  std::string lines = find_text(settings, "warnings");
  for (const std::string& warning : warnings) {
    lines += text(lines.empty() ? "" : "\n", printable(warning));
  }
  if (!lines.empty()) {
    settings["warnings"] = log::with_flags(lines);
  }
  return merged(std::move(settings), provenance);
}

}  // namespace osem
