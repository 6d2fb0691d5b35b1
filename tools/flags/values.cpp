#include "tools/flags/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <utility>

#include "data/physics/collimator.hpp"
#include "data/support/limits.hpp"
#include "data/support/words.hpp"

namespace osem {
namespace {

/// Products and squares of a few such numbers stay within a float.
constexpr double largest_number = 1e12;

template <class Number>
std::optional<Number> to_number(std::string_view word) {
  Number value{};
  const char* last = word.data() + word.size();
  const bool has_plus = word.starts_with('+') && !word.starts_with("+-");
  const auto [end, error] = std::from_chars(word.data() + (has_plus ? 1 : 0), last, value);
  return error == std::errc{} && end == last && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

template <class Number>
std::optional<std::pair<Number, Number>> to_pair(std::string_view word, std::string_view separators) {
  const std::size_t middle = word.find_first_of(separators);
  if (middle == std::string_view::npos) {
    return std::nullopt;
  }
  const auto first = to_number<Number>(word.substr(0, middle));
  const auto second = to_number<Number>(word.substr(middle + 1));
  return first && second ? std::optional(std::pair(*first, *second)) : std::nullopt;
}

std::optional<std::array<double, 3>> to_triple(std::string_view word) {
  const std::vector<std::string> parts = split(word, ',');
  if (parts.size() != 3) {
    return std::nullopt;
  }
  const auto first = to_number<double>(parts[0]);
  const auto second = to_number<double>(parts[1]);
  const auto third = to_number<double>(parts[2]);
  return first && second && third ? std::optional(std::array{*first, *second, *third}) : std::nullopt;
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

Index parse_whole(std::string_view word, Index least, Index most = limits::slices) {
  const auto value = to_number<Index>(word);
  if (!value || *value < least || *value > most) {
    throw InputError("give a whole number from ", least, value && *value > most ? text(" to ", most) : " up");
  }
  return *value;
}

template <class Value>
using Choice = std::pair<std::string_view, Value>;

constexpr std::array psf_modes{Choice<PsfMode>{"3d", PsfMode::full}, Choice<PsfMode>{"2d", PsfMode::in_plane}};
constexpr std::array directions{Choice<Direction>{"cw", Direction::clockwise},
                                Choice<Direction>{"ccw", Direction::counter_clockwise}};
constexpr std::array backends{Choice<Backend>{"auto", Backend::automatic}, Choice<Backend>{"cuda", Backend::cuda},
                              Choice<Backend>{"cpu", Backend::cpu}, Choice<Backend>{"reference", Backend::reference}};
constexpr std::array modalities{Choice<Modality>{"spect", Modality::spect}, Choice<Modality>{"pet", Modality::pet}};

template <class Choices>
auto parse_choice(std::string_view word, const Choices& choices) {
  std::string names;
  for (const auto& [name, value] : choices) {
    if (name == word) {
      return value;
    }
    names += text(names.empty() ? "" : ", ", name);
  }
  throw InputError("give one of ", names);
}

template <class Value, class Choices>
std::string choice_name(Value chosen, const Choices& choices) {
  return std::string(std::ranges::find(choices, chosen, &Choice<Value>::second)->first);
}

}  // namespace

FilePath parse_path(std::string_view word) {
  if (word.empty()) {
    throw InputError("give a file's name");
  }
  return word;
}

FilePath parse_png(std::string_view word) {
  if (lower_case(parse_path(word).extension().string()) != ".png") {
    throw InputError("a preview is a PNG: end its name with .png");
  }
  return word;
}

Index parse_index(std::string_view word) { return parse_whole(word, 0); }

Index parse_count(std::string_view word) { return parse_whole(word, 1); }

Index parse_repeats(std::string_view word) { return parse_whole(word, 1, limits::repeats); }

Index parse_threads(std::string_view word) {
  // The OpenMP runtime ends the process if it cannot start a thread.
  constexpr Index most_threads = 1024;
  return parse_whole(word, 1, most_threads);
}

std::uint64_t parse_seed(std::string_view word) { return parse_whole(word, 0, std::numeric_limits<Index>::max()); }

double parse_number(std::string_view word) {
  const auto value = to_number<double>(word);
  if (!value) {
    throw InputError("give a number, such as 4.5, with a decimal point and no unit");
  }
  if (std::abs(*value) > largest_number) {
    throw InputError("give a number from ", -largest_number, " to ", largest_number);
  }
  return *value;
}

double parse_positive(std::string_view word) {
  const double value = parse_number(word);
  if (value <= 0) {
    throw InputError("give a number above 0");
  }
  if (value < 1 / largest_number) {
    throw InputError("give a number from ", 1 / largest_number, " up");
  }
  return value;
}

double parse_tolerance(std::string_view word) {
  const double value = parse_number(word);
  if (value < 0) {
    throw InputError("give a number from 0 up");
  }
  return value;
}

Range parse_range(std::string_view word) {
  const auto ends = to_pair<Index>(word, ":");
  if (!ends || ends->first < 0 || ends->second <= ends->first) {
    throw InputError("give A:B with A below B; it counts from 0 and leaves B out, so 4:5 is slice 4");
  }
  return {ends->first, ends->second};
}

GridSize parse_size(std::string_view word) {
  const std::int32_t side = to_number<std::int32_t>(word).value_or(0);
  const auto [nx, ny] = to_pair<std::int32_t>(word, "xX").value_or(std::pair(side, side));
  if (nx < 1 || ny < 1) {
    throw InputError("give a number of voxels as N or NXxNY, such as 128 or 128x96");
  }
  if (Index{nx} * ny > limits::slice_voxels) {
    throw InputError("give at most ", limits::slice_voxels, " voxels in a slice, such as 4096x4096");
  }
  return {.ny = ny, .nx = nx};
}

GaussianResponse parse_response(std::string_view word) {
  const auto parts = to_pair<double>(word, ",");
  if (!parts || parts->first < 0 || parts->second < 0) {
    throw InputError("give SIGMA0_MM,SLOPE with neither below 0, such as 1.466,0.0163");
  }
  return {parts->first, parts->second};
}

PsfMode parse_psf_mode(std::string_view word) { return parse_choice(word, psf_modes); }

Direction parse_direction(std::string_view word) { return parse_choice(word, directions); }

Backend parse_backend(std::string_view word) { return parse_choice(word, backends); }

Modality parse_modality(std::string_view word) { return parse_choice(lower_case(std::string(word)), modalities); }

std::string parse_collimator(std::string_view word) {
  std::vector<Choice<std::string>> presets;
  auto names = collimator_names();
  names.emplace_back("none");
  presets.reserve(names.size());
  for (const auto& name : names) {
    presets.emplace_back(name, name);
  }
  return parse_choice(lower_case(std::string(word)), presets);
}

Holes parse_holes(std::string_view word) {
  const auto sizes = to_triple(word);
  if (!sizes || std::ranges::min(*sizes) <= 0) {
    throw InputError("give a hole's DIAMETER,SEPTUM,LENGTH in mm, each above 0, such as 1.5,0.2,35");
  }
  return {(*sizes)[0], (*sizes)[1], (*sizes)[2]};
}

Point parse_shift(std::string_view word) {
  const auto is_near = [](double part) { return std::abs(part) <= largest_number; };
  if (const auto shift = to_triple(word); shift && std::ranges::all_of(*shift, is_near)) {
    return *shift;
  }
  throw InputError("give X,Y,Z in mm towards the patient's left, back and head, such as 0,-4.5,10");
}

WindowChoice parse_window(std::string_view word) {
  constexpr std::string_view unit = "kev";
  WindowChoice choice;
  if (lower_case(std::string(word)).ends_with(unit)) {
    word.remove_suffix(unit.size());
    choice.kev = to_number<double>(word.substr(0, word.find_last_not_of(' ') + 1));
  } else {
    choice.number = to_number<Index>(word);
  }
  if (choice.kev.value_or(0) <= 0 && choice.number.value_or(0) <= 0) {
    throw InputError("give a window's number, counted from 1, or an energy within it, such as 208keV");
  }
  return choice;
}

std::vector<ScatterWindow> parse_windows(std::string_view word) {
  const std::vector<std::string> parts = split(word, ',');
  if (parts.size() > 2) {
    throw InputError("give the window below the peak and then the one above, such as 4,3 or 178keV,240keV");
  }
  std::vector<ScatterWindow> windows;
  for (const std::string_view part : parts) {
    const bool is_window = to_number<double>(part) || lower_case(std::string(part)).ends_with("kev");
    windows.push_back(is_window ? ScatterWindow(parse_window(part)) : parse_path(part));
  }
  return windows;
}

ScatterSource parse_scatter(std::string_view word) {
  for (const auto& [name, source] : {Choice<ScatterSource>{"auto", ScatterChoice::automatic},
                                     {"none", ScatterChoice::none},
                                     {"tew", ScatterMethod::tew},
                                     {"dew", ScatterMethod::dew}}) {
    if (lower_case(std::string(word)) == name) {
      return source;
    }
  }
  return parse_path(word);
}

RowChoice parse_rows(std::string_view word) {
  if (word == "auto" || word == "all") {
    return {word == "all" ? RowChoice::Kind::all : RowChoice::Kind::detect};
  }
  try {
    return {RowChoice::Kind::given, parse_range(word)};
  } catch (const InputError&) {
    throw InputError("give auto, all, or A:B for rows A to B - 1, counted from 0");
  }
}

DecayTarget parse_decay_target(std::string_view word) {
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

std::string to_word(Modality modality) {
  return modality == Modality::unknown ? "unknown" : choice_name(modality, modalities);
}

std::string to_word(ScatterMethod method) { return method == ScatterMethod::tew ? "tew" : "dew"; }

std::string to_word(const Holes& holes) { return text(holes.diameter_mm, ",", holes.septum_mm, ",", holes.length_mm); }

std::string to_word(const Point& shift) { return text(shift[0], ",", shift[1], ",", shift[2]); }

std::string to_word(Range range) { return text(range.begin, ":", range.end); }

std::string to_word(GridSize size) { return text(size.nx, "x", size.ny); }

std::string to_word(PsfMode mode) { return choice_name(mode, psf_modes); }

std::string to_word(Direction direction) { return choice_name(direction, directions); }

std::string to_word(Backend backend) { return choice_name(backend, backends); }

}  // namespace osem
