// Option values as users type them. Each parser throws InputError saying what it expects.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/support/words.hpp"
#include "recon/model/study.hpp"

namespace osem {

FilePath parse_path(std::string_view word);
FilePath parse_png(std::string_view word);
Index parse_index(std::string_view word);    ///< From 0 up.
Index parse_count(std::string_view word);    ///< From 1 up.
Index parse_repeats(std::string_view word);  ///< Of iterations or runs.
Index parse_threads(std::string_view word);
std::uint64_t parse_seed(std::string_view word);
double parse_number(std::string_view word);  ///< Finite.
double parse_positive(std::string_view word);
double parse_tolerance(std::string_view word);  ///< From 0 up.
Range parse_range(std::string_view word);       ///< A:B
GridSize parse_size(std::string_view word);     ///< N or NXxNY
GaussianResponse parse_response(std::string_view word);
PsfMode parse_psf_mode(std::string_view word);
Direction parse_direction(std::string_view word);
Backend parse_backend(std::string_view word);
Modality parse_modality(std::string_view word);
std::string parse_collimator(std::string_view word);              ///< A preset's name, or none.
Holes parse_holes(std::string_view word);                         ///< DIAMETER,SEPTUM,LENGTH
Point parse_shift(std::string_view word);                         ///< X,Y,Z
WindowChoice parse_window(std::string_view word);                 ///< INDEX or NNNkeV
std::vector<ScatterWindow> parse_windows(std::string_view word);  ///< LOW or LOW,UP, each a window or a file
ScatterSource parse_scatter(std::string_view word);               ///< auto, none, tew, dew or a file
RowChoice parse_rows(std::string_view word);                      ///< A:B, auto or all
DecayTarget parse_decay_target(std::string_view word);            ///< start, injection or [YYYY-MM-DDT]HH:MM[:SS]

/// What a user would type for each.
std::string to_word(Range range);
std::string to_word(GridSize size);
std::string to_word(PsfMode mode);
std::string to_word(Direction direction);
std::string to_word(Backend backend);
std::string to_word(Modality modality);
std::string to_word(ScatterMethod method);
std::string to_word(const Holes& holes);
std::string to_word(const Point& shift);

}  // namespace osem
