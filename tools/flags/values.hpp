// From what users give to the library's types. Each parser throws InputError saying what it expects.
#pragma once

#include "data/support/file_error.hpp"
#include "recon/model/setting_words.hpp"
#include "tools/flags/value.hpp"

namespace osem {

FilePath parse_path(const Value& value);
FilePath parse_png(const Value& value);
// Each is a file, or in memory.
ScanInput parse_scan(const Value& value);
VolumeInput parse_volume(const Value& value);
TablesInput parse_tables(const Value& value);

Index parse_whole(const Value& value, Index least, Index most);
Index parse_count(const Value& value);    ///< From 1 up.
Index parse_repeats(const Value& value);  ///< Of iterations or runs.
std::uint64_t parse_seed(const Value& value);
double parse_number(const Value& value);
double parse_positive(const Value& value);
double parse_tolerance(const Value& value);  ///< From 0 up.

template <class Choice>
Choice parse_choice(const Value& value) {
  return choice_named<Choice>(value.word());
}

Range parse_range(const Value& value);         ///< A:B
GridSize parse_size(const Value& value);       ///< N or NXxNY
GridOptions parse_grid(const Value& value);    ///< That, or NXxNYxNZ
GridOptions parse_voxels(const Value& value);  ///< XY or XY,Z
GaussianResponse parse_response(const Value& value);
std::string parse_collimator(const Value& value);              ///< A preset's name, or none.
Holes parse_holes(const Value& value);                         ///< DIAMETER,SEPTUM,LENGTH
Point parse_shift(const Value& value);                         ///< X,Y,Z
WindowChoice parse_window(const Value& value);                 ///< INDEX or NNNkeV
std::vector<ScatterWindow> parse_windows(const Value& value);  ///< LOW or LOW,UP, each a window or a file
ScatterSource parse_scatter(const Value& value);               ///< auto, none, tew, dew or a scan
RowChoice parse_rows(const Value& value);                      ///< A:B, auto or all
DecayTarget parse_decay_target(const Value& value);            ///< start, injection or [YYYY-MM-DDT]HH:MM[:SS]

}  // namespace osem
