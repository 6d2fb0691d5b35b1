// A DICOM data set, or an item of a sequence in one. With file.hpp, it is all that the rest calls of DCMTK.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/dicom/tags.hpp"

class DcmItem;

namespace osem::dicom {

/// A view into a File. An absent item reads as one in which every attribute is absent, and absent is the same as empty.
class Item {
 public:
  Item() = default;
  explicit Item(DcmItem* item) : item_(item) {}

  [[nodiscard]] bool exists() const { return item_ != nullptr; }

  /// In UTF-8, without padding. Several values keep the backslashes between them.
  [[nodiscard]] std::string text(Tag tag) const;
  /// Those values apart, or one of them.
  [[nodiscard]] std::vector<std::string> texts(Tag tag) const;
  [[nodiscard]] std::string text(Tag tag, std::size_t position) const;

  /// Throws InputError if a value is not a finite number.
  [[nodiscard]] std::vector<double> numbers(Tag tag) const;
  [[nodiscard]] std::optional<double> number(Tag tag) const;
  /// Files put 0 for what they do not know.
  [[nodiscard]] std::optional<double> positive(Tag tag) const;
  /// None, or else exactly `count`.
  [[nodiscard]] std::vector<double> numbers(Tag tag, std::size_t count) const;
  /// For a private attribute, whose type a file need not give: it is then decimal text, or else Number.
  template <class Number>
  [[nodiscard]] std::vector<double> private_numbers(Tag tag) const;
  template <class Number>
  [[nodiscard]] std::vector<double> private_numbers(const PrivateTag& tag) const;

  [[nodiscard]] std::vector<Item> items(Tag sequence) const;
  [[nodiscard]] Item item(Tag sequence, std::size_t position = 0) const;

  /// An empty value makes an empty attribute or sequence.
  void set(Tag tag, const std::string& value = {}) const;
  /// Decimal strings are as exact as their 16 characters allow.
  void set_numbers(Tag tag, const std::vector<double>& values) const;
  /// That item of the sequence, made if need be.
  [[nodiscard]] Item make_item(Tag sequence, std::size_t position = 0) const;

 private:
  DcmItem* item_ = nullptr;
};

/// The values of one attribute, which has backslashes between them.
std::vector<std::string> split_values(std::string_view values);

}  // namespace osem::dicom
