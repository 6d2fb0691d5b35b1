#include "data/support/limits.hpp"
#include "data/support/memory_size.hpp"
#include "data/support/validity.hpp"
#include "io/hdf5/fields.hpp"
#include "io/hdf5/layouts.hpp"
#include "io/hdf5/table_shape.hpp"

namespace osem::hdf5 {
namespace {

const Reader::Names lsf_names{"/LSF", "/Table_LSF"};

std::optional<SubsetTable> read_subsets(const Reader& file) {
  const std::optional<Dataset> dataset = file.find({"/subsets", "/Table_OS"});
  if (!dataset) {
    return std::nullopt;
  }
  if (dataset->rank() < 1 || dataset->rank() > 2 || dataset->size() < 1) {
    throw InputError(dataset->shape_text(), ": it must be [subsets, views each], or flat");
  }
  check_count("values in " + dataset->name(), dataset->size(), limits::subset_entries);
  const Buffer<std::int32_t> views = dataset->read_indices();
  return SubsetTable{{views.begin(), views.end()},
                     dataset->rank() == 2 ? std::optional(dataset->shape()[0]) : std::nullopt};
}

/// A row is usually three detectors long, so that many rows, of another length, is the mark of a transposed /LSF.
bool seems_transposed(const TableShape& shape) {
  return shape.lsf_length != 3 * shape.bins && (shape.lsf_rows == 3 * shape.bins || shape.lsf_rows == 3 * shape.views);
}

Tables read_checked(const TableDatasets& datasets, const TableShape& shape) {
  try {
    check_shape(shape);
    const Index values = 2 * datasets.u.size() + datasets.lsf.size() + datasets.normalization.size();
    check_fits_memory("the tables", values * Index{sizeof(float)});
    return {shape, TableArrays{.u = datasets.u.read_indices(),
                               .s = datasets.s.read_indices(),
                               .lsf = datasets.lsf.read_floats(),
                               .normalization = datasets.normalization.read_floats(),
                               .lsf_axial = datasets.lsf_axial ? datasets.lsf_axial->read_floats() : Buffer<float>{}}};
  } catch (const InputError& error) {
    throw InputError(error.what(),
                     seems_transposed(shape) ? "; " + datasets.lsf.shape_text() + reversed_axes_remedy : "");
  }
}

}  // namespace

bool has_tables(const Reader& file) { return file.has({"/U"}) && file.has(lsf_names); }

bool has_flat_tables(const Reader& file) { return has_tables(file) && file.require({"/U"}).rank() < 3; }

StoredTables load_tables(const Reader& file, const TableHints& hints) {
  const TableDatasets datasets{
      .u = file.require({"/U"}),
      .s = file.require({"/S"}),
      .lsf = file.require(lsf_names),
      .normalization = file.require({"/normalization", "/normalisation", "/normalisation_detecteurs"}),
      .lsf_axial = file.find({"/LSF_axial"})};
  if (const std::vector<Finding> slips = check_names(file, Owner::tables); !slips.empty()) {
    throw InputError(slips.front().words, ", or remove it");
  }
  return {.tables = read_checked(datasets, infer_shape(datasets, hints)),
          .subsets = read_subsets(file),
          .voxel_size_mm = find_length(file.attributes(), "voxel_size_mm"),
          .recorded = file.attributes()};
}

void store_tables(Writer& file, const StoredTables& stored) {
  const Tables& tables = stored.tables;
  const TableShape& shape = tables.shape();
  file.add("/U", tables.u(), {shape.views, shape.ny, shape.nx});
  file.add("/S", tables.s(), {shape.views, shape.ny, shape.nx});
  file.add("/LSF", tables.lsf(), {shape.lsf_rows, shape.lsf_length});
  file.add("/normalization", tables.normalization(), {shape.views, shape.bins});
  file.add("/LSF_axial", tables.lsf_axial(), {shape.lsf_rows, shape.axial_taps});
  if (stored.subsets) {
    const auto size = static_cast<Index>(stored.subsets->values.size());
    const std::optional<Index>& rows = stored.subsets->rows;
    file.add("/subsets", stored.subsets->values, rows ? Extents{*rows, size / *rows} : Extents{size});
  }
  file.add_attribute("voxel_size_mm", stored.voxel_size_mm);
}

}  // namespace osem::hdf5
