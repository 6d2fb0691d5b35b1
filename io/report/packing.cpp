#include "io/report/packing.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "data/slices.hpp"
#include "data/support/parallel.hpp"
#include "io/support/deflate.hpp"

namespace osem::report {
namespace {

using Bytes = std::vector<unsigned char>;

std::string base64(const Bytes& bytes) {
  constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string result((bytes.size() + 2) / 3 * 4, '=');
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - first);
    std::uint32_t group = 0;
    for (std::size_t byte = 0; byte < count; ++byte) {
      group |= std::uint32_t{bytes[first + byte]} << (16 - 8 * byte);
    }
    for (std::size_t digit = 0; digit <= count; ++digit) {
      result[first / 3 * 4 + digit] = digits[group >> (18 - 6 * digit) & 63U];
    }
  }
  return result;
}

/// In zlib's format.
Bytes deflated(const Bytes& bytes) {
  Bytes result{0x78, 0x01};  // Deflate, quickest.
  deflate_parts({std::as_bytes(std::span(bytes))}, Repeats::runs,
                [&](std::string_view more) { result.insert(result.end(), more.begin(), more.end()); });
  const uLong sum = adler32_z(1, bytes.data(), bytes.size());
  for (const unsigned shift : {24U, 16U, 8U, 0U}) {
    result.push_back(static_cast<unsigned char>(sum >> shift));
  }
  return result;
}

std::vector<Range> tasks_of(std::span<const float> values) {
  constexpr Index task_values = Index{1} << 16;
  return parts_of({0, std::ssize(values)}, task_values);
}

template <class Encode>
std::string pack_codes(std::span<const float> values, Encode code_of) {
  Bytes planes(2 * values.size());
  const std::vector<Range> tasks = tasks_of(values);
  parallel_for(std::ssize(tasks), [&](Index task) {
    const auto [begin, end] = tasks[task];
    int previous = begin > 0 ? code_of(values[begin - 1]) : 0;
    for (Index index = begin; index < end; ++index) {
      const int code = code_of(values[index]);
      const auto difference = static_cast<std::int16_t>(code - previous);
      const int folded = (2 * difference) ^ (difference >> 15);  // 0, -1, 1, -2 become 0, 1, 2, 3.
      planes[index] = static_cast<unsigned char>(folded);
      planes[values.size() + index] = static_cast<unsigned char>(folded >> 8);
      previous = code;
    }
  });
  return base64(deflated(planes));
}

double magnitude(float value) { return std::isfinite(value) ? std::abs(value) : 0; }

}  // namespace

Packed pack_values(std::span<const float> values, double typical) {
  constexpr double highest_code = std::numeric_limits<std::int16_t>::max();
  constexpr double typical_code = 2048;
  const std::vector<Range> tasks = tasks_of(values);
  std::vector<double> tops(tasks.size() + 1, std::numeric_limits<float>::min());
  parallel_for(std::ssize(tasks), [&](Index task) {
    const std::span<const float> own = values.subspan(tasks[task].begin, tasks[task].size());
    double top = 0;
    std::ranges::for_each(own, [&](float value) { top = std::max(top, magnitude(value)); });
    tops[task] = top;
  });
  const double largest = std::ranges::max(tops);
  const double step = std::max(std::sqrt(largest) / highest_code, std::sqrt(typical) / typical_code);
  const auto code_of = [&](float value) {
    return static_cast<int>(std::copysign(std::rint(std::sqrt(magnitude(value)) / step), value));
  };
  return {pack_codes(values, code_of), step};
}

Packed pack_labels(std::span<const float> labels, std::span<const float> sorted_labels) {
  const auto rank_of = [&](float label) {
    return static_cast<int>(std::ranges::upper_bound(sorted_labels, label) - sorted_labels.begin());
  };
  return {pack_codes(labels, rank_of)};
}

}  // namespace osem::report
