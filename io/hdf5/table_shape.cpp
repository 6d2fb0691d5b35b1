#include "io/hdf5/table_shape.hpp"

#include <cmath>

#include "data/support/error.hpp"

namespace osem::hdf5 {
namespace {

void check_rank(const Dataset& dataset, std::size_t most, const char* expected) {
  if (dataset.rank() < 1 || dataset.rank() > most || dataset.size() == 0) {
    throw InputError(dataset.shape_text(), ": it must be ", expected, ", or flat");
  }
}

Index divide_exactly(const Dataset& dataset, Index parts, const std::string& what) {
  if (parts < 1 || dataset.size() % parts != 0) {
    throw InputError(dataset.name(), " has ", dataset.size(), " values, which do not divide into ", what,
                     ": check that the arrays belong together");
  }
  return dataset.size() / parts;
}

/// Whichever of /U and /S has more axes.
const Dataset& shaped_indices(const TableDatasets& tables) {
  const bool same =
      tables.u.rank() == tables.s.rank() ? tables.u.shape() == tables.s.shape() : tables.u.size() == tables.s.size();
  if (!same) {
    throw InputError(tables.u.shape_text(), " but ", tables.s.shape_text(), ": give them the same shape");
  }
  return tables.u.rank() >= tables.s.rank() ? tables.u : tables.s;
}

Index infer_views(const Dataset& indices, const Dataset& normalization, const TableHints& hints) {
  const Extents& by_voxel = indices.shape();
  const Extents& by_bin = normalization.shape();
  if (indices.rank() > 1 && normalization.rank() > 1 && by_voxel[0] != by_bin[0]) {
    const bool reversed = by_voxel.back() == by_bin[1] || by_voxel.back() == by_bin[0] || by_voxel[0] == by_bin[1];
    throw InputError(indices.shape_text(), " but ", normalization.shape_text(), ": both must start with the views",
                     reversed ? reversed_axes_remedy : "");
  }
  if (normalization.rank() > 1) {
    return by_bin[0];
  }
  if (hints.scan && normalization.size() != hints.scan->views * hints.scan->bins) {
    throw InputError(normalization.name(), " has ", normalization.size(), " values but the scan has ",
                     hints.scan->views, " views of ", hints.scan->bins, " bins: check that the files belong together");
  }
  if (indices.rank() > 1) {
    if (hints.scan && by_voxel[0] != hints.scan->views) {
      throw InputError(indices.shape_text(), " but the scan has ", hints.scan->views, " views, which must come first",
                       by_voxel.back() == hints.scan->views ? reversed_axes_remedy : "");
    }
    return by_voxel[0];
  }
  if (hints.scan) {
    return hints.scan->views;
  }
  if (hints.size) {
    return divide_exactly(indices, hints.size->ny * hints.size->nx,
                          text("views of ", hints.size->nx, "x", hints.size->ny, " voxels"));
  }
  throw InputError("the tables are flat, so their shape is unknown without a scan: give {size}");
}

GridSize infer_grid(const Dataset& indices, Index views, const std::optional<GridSize>& size) {
  if (indices.rank() == 3) {
    return {indices.shape()[1], indices.shape()[2]};
  }
  const Index voxels = divide_exactly(indices, views, text(views, " views"));
  const Index side = std::lround(std::sqrt(static_cast<double>(voxels)));
  const GridSize grid = size.value_or(GridSize{side, side});
  if (grid.ny * grid.nx != voxels) {
    throw InputError(indices.name(), " has ", voxels, " voxels a view, which is not ",
                     size ? text(grid.nx, "x", grid.ny) : "a square grid", ": give the grid with {size} NXxNY");
  }
  return grid;
}

Index infer_taps(const Dataset& lsf_axial, Index rows) {
  check_rank(lsf_axial, 2, "[rows, taps]");
  if (lsf_axial.rank() == 2 && lsf_axial.shape()[0] != rows) {
    throw InputError(lsf_axial.shape_text(), " but /LSF has ", rows, " rows: it needs as many",
                     lsf_axial.shape()[1] == rows ? reversed_axes_remedy : "");
  }
  return divide_exactly(lsf_axial, rows, text("the ", rows, " rows of /LSF"));
}

}  // namespace

TableShape infer_shape(const TableDatasets& tables, const TableHints& hints) {
  check_rank(tables.u, 3, "[views, ny, nx], [views, voxels]");
  check_rank(tables.s, 3, "[views, ny, nx], [views, voxels]");
  check_rank(tables.lsf, 2, "[rows, length]");
  check_rank(tables.normalization, 2, "[views, bins]");
  const Dataset& indices = shaped_indices(tables);
  const Index views = infer_views(indices, tables.normalization, hints);
  const Index bins = divide_exactly(tables.normalization, views, text(views, " views"));
  const GridSize grid = infer_grid(indices, views, hints.size);
  const Index length = tables.lsf.rank() == 2 ? tables.lsf.shape()[1] : 3 * bins;
  const Index rows = divide_exactly(tables.lsf, length, text("rows of 3 x ", bins, " bins"));
  return {.views = views,
          .bins = bins,
          .ny = grid.ny,
          .nx = grid.nx,
          .lsf_rows = rows,
          .lsf_length = length,
          .axial_taps = tables.lsf_axial ? infer_taps(*tables.lsf_axial, rows) : 0};
}

}  // namespace osem::hdf5
