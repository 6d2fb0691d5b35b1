#include "tools/flags/values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "data/physics/collimator.hpp"
#include "data/support/limits.hpp"
#include "io/inputs.hpp"

namespace osem {
namespace {

/// Products and squares of a few such numbers stay within a float.
constexpr double largest_number = 1e12;

/// None unless the value has this many parts, and each is a number.
std::vector<double> numbers_of(const Value& value, std::size_t count) {
  std::vector<double> numbers;
  for (const Value& part : value.parts()) {
    numbers.push_back(part.number().value_or(INFINITY));
  }
  const auto is_near = [](double number) { return std::abs(number) <= largest_number; };
  return numbers.size() == count && std::ranges::all_of(numbers, is_near) ? numbers : std::vector<double>();
}

/// The word's digits, if it has the pattern's shape, in which 0 stands for any digit.
std::optional<std::string> digits_of(std::string_view word, std::string_view pattern) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  if (!std::ranges::equal(word, pattern,
                          [&](char got, char want) { return want == '0' ? is_digit(got) : got == want; })) {
    return std::nullopt;
  }
  std::string digits;
  std::ranges::copy_if(word, std::back_inserter(digits), is_digit);
  return digits;
}

template <class Kind>
Kind input_of(const Value& value, Kind (*from_file)(const FilePath&)) {
  return value.get<Kind>() != nullptr ? *value.get<Kind>() : from_file(parse_path(value));
}

}  // namespace

FilePath parse_path(const Value& value) {
  if (value.word().empty()) {
    throw InputError("give a file's name");
  }
  return value.word();
}

FilePath parse_png(const Value& value) {
  if (lower_case(parse_path(value).extension().string()) != ".png") {
    throw InputError("a preview is a PNG: end its name with .png");
  }
  return value.word();
}

ScanInput parse_scan(const Value& value) { return input_of(value, scan_file); }

VolumeInput parse_volume(const Value& value) { return input_of(value, volume_file); }

TablesInput parse_tables(const Value& value) { return input_of(value, tables_file); }

Index parse_whole(const Value& value, Index least, Index most) {
  const std::optional<Index> whole = value.whole();
  if (!whole || *whole < least || *whole > most) {
    throw InputError("give a whole number from ", least, whole > most ? text(" to ", most) : " up");
  }
  return *whole;
}

Index parse_count(const Value& value) { return parse_whole(value, 1, limits::slices); }

Index parse_repeats(const Value& value) { return parse_whole(value, 1, limits::repeats); }

std::uint64_t parse_seed(const Value& value) { return parse_whole(value, 0, std::numeric_limits<Index>::max()); }

double parse_number(const Value& value) {
  const std::optional<double> number = value.number();
  if (!number) {
    throw InputError("give a number, such as 4.5, with a decimal point and no unit");
  }
  if (std::abs(*number) > largest_number) {
    throw InputError("give a number from ", -largest_number, " to ", largest_number);
  }
  return *number;
}

double parse_positive(const Value& value) {
  const double number = parse_number(value);
  if (number < 1 / largest_number) {
    throw InputError("give a number ", number > 0 ? text("from ", 1 / largest_number, " up") : "above 0");
  }
  return number;
}

double parse_tolerance(const Value& value) {
  if (parse_number(value) < 0) {
    throw InputError("give a number from 0 up");
  }
  return parse_number(value);
}

Range parse_range(const Value& value) {
  const Value::List ends = value.parts(':');
  const Range range = ends.size() == 2 ? Range{ends[0].whole().value_or(-1), ends[1].whole().value_or(-1)} : Range{};
  if (range.begin < 0 || range.end <= range.begin) {
    throw InputError("give A:B with A below B; it counts from 0 and leaves B out, so 4:5 is slice 4");
  }
  return range;
}

GridOptions parse_grid(const Value& value) {
  std::vector<Index> sides;
  for (const Value& part : (value.get<std::string>() != nullptr ? Value{lower_case(value.word())} : value).parts('x')) {
    sides.push_back(part.whole().value_or(0));
  }
  if (sides.empty() || sides.size() > 3 || std::ranges::min(sides) < 1) {
    throw InputError("give a number of voxels as N or NXxNY, such as 128 or 128x96");
  }
  const GridSize size{.ny = sides[sides.size() > 1 ? 1 : 0], .nx = sides[0]};
  if (size.nx > limits::slice_voxels / size.ny) {
    throw InputError("give at most ", limits::slice_voxels, " voxels in a slice, such as 4096x4096");
  }
  return {.size = size, .slices = sides.size() == 3 ? std::optional(parse_count({sides[2]})) : std::nullopt};
}

GridSize parse_size(const Value& value) {
  const GridOptions grid = parse_grid(value);
  if (grid.slices) {
    throw InputError("give N or NXxNY: only a reconstruction has slices of its own");
  }
  return grid.size.value_or(GridSize{});
}

GridOptions parse_voxels(const Value& value) {
  const Value::List sides = value.parts();
  if (sides.empty() || sides.size() > 2) {
    throw InputError("give a voxel's side in mm, and perhaps the slices' thickness, such as 4.4 or 4.4,2.2");
  }
  return {.voxel_size_mm = parse_positive(sides[0]),
          .thickness_mm = sides.size() == 2 ? std::optional(parse_positive(sides[1])) : std::nullopt};
}

GaussianResponse parse_response(const Value& value) {
  const std::vector<double> parts = numbers_of(value, 2);
  if (parts.empty() || std::ranges::min(parts) < 0) {
    throw InputError("give SIGMA0_MM,SLOPE with neither below 0, such as 1.466,0.0163");
  }
  return {parts[0], parts[1]};
}

std::string parse_collimator(const Value& value) {
  const auto presets = collimator_names();
  std::vector<std::string> names(presets.begin(), presets.end());
  names.emplace_back("none");
  if (std::ranges::count(names, lower_case(value.word())) == 0) {
    throw InputError("give one of ", joined(names, ", "));
  }
  return lower_case(value.word());
}

Holes parse_holes(const Value& value) {
  const std::vector<double> sizes = numbers_of(value, 3);
  if (sizes.empty() || std::ranges::min(sizes) <= 0) {
    throw InputError("give a hole's DIAMETER,SEPTUM,LENGTH in mm, each above 0, such as 1.5,0.2,35");
  }
  return {sizes[0], sizes[1], sizes[2]};
}

Point parse_shift(const Value& value) {
  const std::vector<double> shift = numbers_of(value, 3);
  if (shift.empty()) {
    throw InputError("give X,Y,Z in mm towards the patient's left, back and head, such as 0,-4.5,10");
  }
  return {shift[0], shift[1], shift[2]};
}

WindowChoice parse_window(const Value& value) {
  constexpr std::string_view unit = "kev";
  const std::string word = lower_case(value.word());
  const WindowChoice choice =
      word.ends_with(unit) ? WindowChoice{.kev = Value{trimmed(word.substr(0, word.size() - unit.size()))}.number()}
                           : WindowChoice{.number = value.whole()};
  if (choice.kev.value_or(0) <= 0 && choice.number.value_or(0) <= 0) {
    throw InputError("give a window's number, counted from 1, or an energy within it, such as 208keV");
  }
  return choice;
}

std::vector<ScatterWindow> parse_windows(const Value& value) {
  std::vector<ScatterWindow> windows;
  for (const Value& part : value.parts()) {
    const bool is_window = part.number() || lower_case(part.word()).ends_with("kev");
    windows.push_back(is_window ? ScatterWindow(parse_window(part)) : parse_scan(part));
  }
  if (windows.size() > 2) {
    throw InputError("give the window below the peak and then the one above, such as 4,3 or 178keV,240keV");
  }
  return windows;
}

ScatterSource parse_scatter(const Value& value) {
  for (const auto& [name, source] : {std::pair<const char*, ScatterSource>{"auto", ScatterChoice::automatic},
                                     {"none", ScatterChoice::none},
                                     {"tew", ScatterMethod::tew},
                                     {"dew", ScatterMethod::dew}}) {
    if (lower_case(value.word()) == name) {
      return source;
    }
  }
  return parse_scan(value);
}

RowChoice parse_rows(const Value& value) {
  if (const std::string word = value.word(); word == "auto" || word == "all") {
    return {word == "all" ? RowChoice::Kind::all : RowChoice::Kind::detect};
  }
  try {
    return {RowChoice::Kind::given, parse_range(value)};
  } catch (const InputError&) {
    throw InputError("give auto, all, or A:B for rows A to B - 1, counted from 0");
  }
}

DecayTarget parse_decay_target(const Value& value) {
  const std::string word = value.word();
  if (word == "start" || word == "injection") {
    return {word == "start" ? DecayTarget::Kind::start : DecayTarget::Kind::injection};
  }
  const std::size_t middle = word.find_first_of("T ");
  const bool dated = middle != std::string_view::npos;
  const std::string clock(dated ? word.substr(middle + 1) : word);
  const auto date = dated ? digits_of(word.substr(0, middle), "0000-00-00") : std::string();
  const auto time = either(digits_of(clock, "00:00:00"), digits_of(clock + ":00", "00:00:00"));
  const Moment moment = moment_from(date.value_or(""), time.value_or(""));
  if (!moment.seconds || (dated && !moment.day)) {
    throw InputError("give start, injection, a time of day such as 09:30, or one such as 2024-05-17T09:30:00");
  }
  return {DecayTarget::Kind::given, moment};
}

}  // namespace osem
