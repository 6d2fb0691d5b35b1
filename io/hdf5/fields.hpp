// The optional datasets and attributes that change an image, under the names that people give them. One is read if its
// meaning is certain: its name differs only in case, separators or unit (RadiusCm), or it is an attribute of the main
// array or a dataset of one value where an attribute of the root belongs. Any other likeness is a finding.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/reader.hpp"

namespace osem::hdf5 {

enum class Owner { scan, image, tables };

/// The root group's attributes, and each field that is certain under its right name and in its right unit.
Attributes attributes_with_fields(const Reader& file);

struct ViewValues {
  std::string label;  ///< Such as "/radius_cm".
  Extents shape;
  std::vector<double> values;  ///< In the unit of the right name.
};

/// A field with a value for each view, such as "radius_mm".
std::optional<ViewValues> find_view_values(const Reader& file, const std::string& name);

/// For each of the owner's fields that is missing, while something else in the file looks like it.
std::vector<Finding> check_names(const Reader& file, Owner owner);

}  // namespace osem::hdf5
