#include "io/raw/raw_type.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <limits>
#include <vector>

#include "io/support/input_file.hpp"

namespace osem {
namespace {

constexpr Index least_evidence = 16;       ///< Places at which a pattern must show.
constexpr double largest_count = 1 << 24;  ///< The bits of a float, as an integer, are far more.

struct Reading {
  RawFile file;
  std::vector<double> values;
  double bits;  ///< See bits_to_describe().

  [[nodiscard]] bool is_float() const { return file.type.starts_with('f'); }
};

/// Stretches from all over the file, each starting at a value of any type.
std::string sample_of(const InputFile& file) {
  constexpr Index stretches = 64;
  constexpr Index stretch_bytes = 4096;
  std::string sample;
  for (Index at = 0; at < file.size(); at += std::max(stretch_bytes, file.size() / stretches / 8 * 8)) {
    sample += file.read(at, stretch_bytes);
  }
  return sample;
}

/// Those of the steps between neighbours, if all values are whole. The right reading of measured data needs the fewest.
double bits_to_describe(const std::vector<double>& values, bool is_float) {
  double bits = 0;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (is_float && !(values[index] == std::floor(values[index]) && std::abs(values[index]) < largest_count)) {
      return std::numeric_limits<double>::infinity();
    }
    bits += index > 0 ? std::log2(1 + std::abs(values[index] - values[index - 1])) : 0;
  }
  return bits;
}

Reading read_sample(const RawFile& file, const std::string& sample) {
  Reading reading{file, decode_doubles(file.type, file.byte_order, sample), 0};
  reading.bits = bits_to_describe(reading.values, reading.is_float());
  std::ranges::replace_if(
      reading.values, [](double value) { return !std::isfinite(value); }, 0);
  return reading;
}

/// The size that a tenth of the values reach, zeros aside, if nothing that is measured has it. Tails may be tiny.
std::optional<double> absurd_size(const Reading& reading) {
  std::vector<double> sizes;
  for (const double value : reading.values) {
    if (value != 0) {
      sizes.push_back(std::abs(value));
    }
  }
  if (sizes.empty()) {
    return std::nullopt;
  }
  const auto tenth = sizes.begin() + std::ssize(sizes) * 9 / 10;
  std::ranges::nth_element(sizes, tenth);
  constexpr double least = 1e-30;
  constexpr double most = 1e15;
  return *tenth < least || *tenth >= (reading.is_float() ? most : largest_count) ? std::optional(*tenth) : std::nullopt;
}

/// Wider values were cut up, if one place in each period is empty even between full ones.
bool is_comb(const std::vector<double>& values, std::size_t period) {
  constexpr double contrast = 20;
  std::vector<double> sums(period);
  double between_full = 0;
  Index places = 0;
  for (std::size_t index = 0; index + period < values.size(); ++index) {
    const double lesser = std::min(std::abs(values[index]), std::abs(values[index + period]));
    sums[index % period] += std::abs(values[index]);
    between_full += lesser;
    places += lesser > 0 ? 1 : 0;
  }
  const auto periods = static_cast<double>(period);
  return places >= least_evidence && between_full > contrast * periods * std::ranges::min(sums);
}

/// Narrower values were paired, if the two halves of a value are as alike as the same halves of neighbours.
bool has_twin_halves(const RawFile& file, const std::string& sample) {
  const Index half_bits = value_bytes(file.type) * CHAR_BIT / 2;
  if (half_bits <= CHAR_BIT) {
    return false;
  }
  std::vector<double> halves = decode_doubles(text("uint", half_bits), file.byte_order, sample);
  const double sign_bit = std::ldexp(1, static_cast<int>(half_bits) - 1);
  std::ranges::for_each(halves, [&](double& half) { half = std::fmod(half, sign_bit); });
  double within = 0;
  double firsts = 0;
  double seconds = 0;
  Index places = 0;
  for (std::size_t at = 0; at + 3 < halves.size(); at += 2) {
    if (std::min({halves[at], halves[at + 1], halves[at + 2], halves[at + 3]}) > 0) {
      within += std::abs(halves[at + 1] - halves[at]);
      firsts += std::abs(halves[at + 2] - halves[at]);
      seconds += std::abs(halves[at + 3] - halves[at + 1]);
      ++places;
    }
  }
  constexpr double margin = 1.5;
  return places >= least_evidence && within <= margin * std::min(firsts, seconds);
}

/// Empty if there is none. `fewest_bits` is the least of all readings.
std::string mark_of(const Reading& reading, const std::string& sample, double fewest_bits) {
  if (const std::optional<double> size = absurd_size(reading)) {
    return text("its larger values are about ", *size);
  }
  const double half_of_range = std::ldexp(1, static_cast<int>(value_bytes(reading.file.type)) * CHAR_BIT - 2);
  if (const double lowest = std::ranges::min(reading.values); reading.file.type[0] == 'i' && lowest < -half_of_range) {
    return text("its values go down to ", lowest);
  }
  for (const Index period : {2, 4, 8}) {
    if (period * value_bytes(reading.file.type) <= Index{sizeof(double)} && is_comb(reading.values, period)) {
      return text("1 value in every ", period, " is next to nothing");
    }
  }
  if (has_twin_halves(reading.file, sample)) {
    return "each value looks like two narrower ones";
  }
  constexpr double clearly_fewer = 0.75;
  const bool is_busy = std::isfinite(reading.bits) && 2 * reading.bits > static_cast<double>(reading.values.size());
  return is_busy && fewest_bits < clearly_fewer * reading.bits ? "its values jump from one to the next" : "";
}

}  // namespace

std::optional<Misreading> find_misreading(const RawFile& file, const std::function<bool(Index values)>& fits) {
  const InputFile opened = about_file(file.path, [&] { return InputFile(file.path); });
  const Index bytes = opened.size();
  const std::string sample = about_file(file.path, [&] { return sample_of(opened); });
  const std::endian swapped = file.byte_order == std::endian::big ? std::endian::little : std::endian::big;
  std::vector<Reading> readings{read_sample(file, sample)};
  for (const char* type : {"float64", "float32", "int64", "int32", "uint16", "int16", "uint8"}) {
    for (const std::endian order : {file.byte_order, swapped}) {
      if (bytes % value_bytes(type) == 0 && fits(bytes / value_bytes(type))) {
        readings.push_back(read_sample({file.path, type, order}, sample));
      }
    }
  }
  const double fewest_bits = std::ranges::min_element(readings, {}, &Reading::bits)->bits;
  const std::string mark = mark_of(readings.front(), sample, fewest_bits);
  if (mark.empty()) {
    return std::nullopt;
  }
  // Fractions have no such cost, and rank between smooth integers and noise.
  constexpr double bits_per_byte = 5;
  const double of_fractions =
      bits_per_byte * static_cast<double>(std::ssize(sample) - std::ranges::count(sample, '\0'));
  std::ranges::stable_sort(readings, {},
                           [&](const Reading& other) { return std::isfinite(other.bits) ? other.bits : of_fractions; });
  const auto sound =
      std::ranges::find_if(readings, [&](const Reading& other) { return mark_of(other, sample, fewest_bits).empty(); });
  return sound == readings.end() ? std::nullopt : std::optional(Misreading{mark, sound->file});
}

}  // namespace osem
