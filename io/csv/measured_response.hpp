// A measured line-spread function, as a CSV table: a column of positions, and one column for each distance.
//
//     position_mm, 50, 100, 200
//     -8,           0,   3,  41
//     -4,          52, 160, 230
//     ...
//
// Several such tables may stand one below another.
#pragma once

#include "data/physics/response.hpp"
#include "data/support/file_error.hpp"

namespace osem {

/// Throws InputError, naming the file and the line.
MeasuredResponse read_measured_response(const FilePath& file);

}  // namespace osem
