// Removing from text what could name a patient: files and folders, names, IDs, dates and UIDs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/attributes.hpp"
#include "data/support/file_error.hpp"
#include "data/volume.hpp"

namespace osem {

class Redactor {
 public:
  Redactor(std::span<const FilePath> files, std::span<const Exam> exams);

  /// The files become "[file 1]" and so on. The exams' values become "[removed]", as does any other word that looks
  /// like a path, a date or a UID.
  [[nodiscard]] std::string operator()(std::string_view words) const;
  /// The same for each value, without the settings that exist to record those things.
  [[nodiscard]] Attributes operator()(const Attributes& settings) const;

 private:
  enum class Kind { file, folder, value };

  struct Secret {
    Kind kind;
    std::string words;  ///< In lower case.
    std::string stand_in;
  };

  void add_file(const FilePath& file, const std::string& stand_in);
  void add_value(const std::string& value);
  /// How many letters from `start` on this secret takes up; 0 if it is not there.
  static std::size_t match(const Secret& secret, std::string_view lower, std::size_t start);

  std::vector<Secret> secrets_;  ///< Longest first.
};

}  // namespace osem
