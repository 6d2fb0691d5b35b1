#include "io/hdf5/chunks.hpp"

#include <array>
#include <cmath>
#include <set>

#include "data/support/error.hpp"
#include "data/support/limits.hpp"

namespace osem::hdf5 {

void check_chunks(hid_t dataset) {
  constexpr const char* remedy = ": save it again with chunks of about a slice, or with none";
  const Handle layout(H5Dget_create_plist(dataset));
  if (H5Pget_layout(*layout) != H5D_CHUNKED) {
    return;
  }
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Pget_chunk(*layout, H5S_MAX_RANK, chunk.data());
  H5Sget_simple_extent_dims(*Handle(H5Dget_space(dataset)), extents.data(), nullptr);
  double values_each = 1;
  double chunks = 1;
  for (int axis = 0; axis < rank; ++axis) {
    values_each *= static_cast<double>(chunk[axis]);
    chunks *= std::ceil(static_cast<double>(extents[axis]) / static_cast<double>(chunk[axis]));
  }
  // The library unpacks a whole chunk for any value in it, and keeps kilobytes of notes on each one that it reads.
  const double bytes_each = values_each * static_cast<double>(H5Tget_size(*Handle(H5Dget_type(dataset))));
  if (bytes_each > limits::chunk_bytes) {
    throw InputError("has chunks of ", bytes_each, " bytes, and osem takes at most ", limits::chunk_bytes, remedy);
  }
  if (values_each < limits::small_chunk_values && chunks > limits::small_chunks) {
    throw InputError("has ", chunks, " chunks of only ", values_each, " values", remedy);
  }
  std::set<H5Z_filter_t> filters;
  for (int index = 0; index < H5Pget_nfilters(*layout); ++index) {
    if (!filters.insert(H5Pget_filter2(*layout, index, nullptr, nullptr, nullptr, 0, nullptr, nullptr)).second) {
      throw InputError("passes through one filter twice: save it again with compression=\"gzip\", or with none");
    }
  }
}

}  // namespace osem::hdf5
