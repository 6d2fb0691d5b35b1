// What osem works out from a real scanner's file that names no manufacturer.
#include <cstdlib>

#include "data/physics/collimator.hpp"
#include "data/physics/window_photons.hpp"
#include "io/files.hpp"
#include "recon/checks/active_rows.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

TEST_CASE("the heart scan shows its collimator, its photons' energy and its crystal's rows", "[.data]") {
  const char* folder = std::getenv("OSEM_TEST_DATA");
  const FilePath file = FilePath(folder != nullptr ? folder : "") / "scans/cardiac/cardiac.dcm";
  const auto source = open_scan(file);
  const ScanHeader& header = source->header();
  const Acquisition& acquisition = header.acquisition;
  const std::optional<double> kev =
      equivalent_kev(counted_lines(acquisition.windows.at(0), find_nuclide(acquisition.exam.nuclide())));
  CHECK(kev == 140.5);
  CHECK_FALSE(identify_collimator(acquisition));
  CHECK(suggest_collimator(acquisition, kev) == "ge-lehr");
  CHECK(find_active_rows(header.shape, source->read({0, header.shape.slices}, {}).counts) == Range{4, 60});
}

}  // namespace
}  // namespace osem
