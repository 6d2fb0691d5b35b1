// Texts, attributes, scans and volumes, to and from Python. All of these need the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "data/contents.hpp"
#include "recon/run/reconstruct.hpp"

namespace osem::python {

namespace nb = nanobind;

template <class Value, std::size_t Rank>
using HostArray = nb::ndarray<const Value, nb::ndim<Rank>, nb::c_contig, nb::device::cpu>;

template <class Array>
auto values_of(const Array& array) {
  return std::span(array.data(), array.size());
}

/// Bytes that are not UTF-8 come and go as they do in file names.
nb::object to_python(const std::string& words);
std::string text_from(nb::handle str_or_bytes);

nb::dict to_python(const Attributes& attributes);
Attributes attributes_from(nb::handle dict);

/// These give the keywords of a Volume and of a Scan. The arrays take over the memory.
nb::dict to_python(Result results);
nb::dict to_python(const ScanHeader& header, std::vector<ScanArrays> windows, Index shown);

Image image_from(nb::handle array);
Volume volume_from(nb::handle volume);
/// It points into the object's arrays.
ScanView scan_from(nb::handle scan);

}  // namespace osem::python
