// The shape of stored tables, any of which may be flat.
#pragma once

#include "data/contents.hpp"
#include "io/hdf5/dataset.hpp"

namespace osem::hdf5 {

struct TableDatasets {
  Dataset u;
  Dataset s;
  Dataset lsf;
  Dataset normalization;
  std::optional<Dataset> lsf_axial;
};

/// Throws InputError if the datasets' shapes do not fit each other, or do not settle the tables' shape.
TableShape infer_shape(const TableDatasets& tables, const TableHints& hints);

}  // namespace osem::hdf5
