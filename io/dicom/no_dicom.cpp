// Stands in for the DICOM readers and writer in a build without DCMTK.
#include "io/dicom/dicom.hpp"

namespace osem::dicom {
namespace {

[[noreturn]] void refuse() {
  throw InputError("is DICOM, which this build of osem leaves out: install DCMTK and build with OSEM_DICOM=ON");
}

}  // namespace

void check_available() { refuse(); }

FileSummary read_summary(const FilePath& /*file_or_folder*/) { refuse(); }

std::shared_ptr<const ScanSource> open_scan(const FilePath& /*file_or_folder*/) { refuse(); }

Volume read_volume(const FilePath& /*file_or_folder*/) { refuse(); }

void write_volume(const Destination& /*destination*/, const VolumeView& /*volume*/, const Attributes& /*settings*/) {
  refuse();
}

}  // namespace osem::dicom
