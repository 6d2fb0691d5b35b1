#include "io/csv/measured_response.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/scratch_folder.hpp"

namespace osem {
namespace {

MeasuredResponse read_profiles(const std::string& content) {
  return read_measured_response(ScratchFolder().write("response.csv", content));
}

std::string utf16(const std::string& ascii) {
  std::string content = "\xFF\xFE";
  for (const char character : ascii) {
    content += {character, '\0'};
  }
  return content;
}

TEST_CASE("a table of profiles reads the same however it was saved") {
  const std::string content = GENERATE(
      as<std::string>{}, "position_mm,50,100\n-2.5,1,3\n0,9.5,6\n2.5,0,2\n",
      "\xEF\xBB\xBFPosition (mm);50 mm;100 mm\r\n-2,5;1;3\r\n0;9,5;6\r\n2,5;0;2\r\n;;\r\n",
      "Line source, 2 May,,\nEnergy,140,\n\n,x,z=50mm,10 cm\n,-2.5,1,3\n\n,0,9.5,6\n,2.5,0,2\n,Total,10.5,11\nBy A. B.",
      "# position 50 100\n-2.5e0   1 3\n# 1 7 7\n0 9.5 6\n+2.5 0 2\n",
      "10,5,offset,Remarks\r,,cm,\r2,-0.1,0.25,\r6,9.5,0,\"peak, it seems\"\r3,1,-0.25,\r",
      ",position,50,100\n0,\"-2,5\",1,3\n1,0,\"9,5\",6\n2,\"2,5\",0,2\n",
      "Position in centimetres,50 millimeters,10\n-0.25,1,3\n0,9.5,6\n0.25,0,2\n",
      "offset [\xC2\xB5m],5 cm,0.1 m\n-2500,1,3\n0,9.5,6\n2500,0,2\n",
      "All lengths in cm\nx,5,10\n-0.25,1,3\n0,9.5,6\n0.25,0,2\n",
      "Run,1\nposCm,10\n-0.25,3\n0,6\n0.25,2\n\nRun,2\nx [mm],50\n-2.5,1\n0,9.5\n2.5,0\n",
      "position,50,100\n-2.5,1,3\nposition,50,100\n0,9.5,6\n2.5,0,2\n",
      utf16("position\t50\t100\r\n-2.5\t1\t3\r\n0\t9.5\t6\r\n2.5\t0\t2\r\n"));
  CAPTURE(content);
  const std::vector<Profile> profiles = read_profiles(content).profiles;
  REQUIRE(profiles.size() == 2);
  CHECK(profiles[0].distance_mm == 50);
  CHECK(profiles[1].distance_mm == 100);
  CHECK(profiles[0].positions_mm == std::vector<double>{-2.5, 0, 2.5});
  CHECK(profiles[0].values == std::vector<double>{1, 9.5, 0});
  CHECK(profiles[1].values == std::vector<double>{3, 6, 2});
}

TEST_CASE("a table that could be misread is refused with the cause") {
  const auto refused = [](const std::string& content, const std::string& cause) {
    CHECK_THROWS_WITH(read_profiles(content), ContainsSubstring(cause));
  };
  refused("-1,1\n0,5\n1,1\n", "no header");
  refused("position,50\n-1,1\n0,n/a\n1,1\n", "line 3, column 2: 'n/a'");
  refused("position,50\n(1),1\n0,5\n1,1\n", "line 2, column 1");
  refused("position,50\n-1,1\n0,5,5\n1,1\n", "line 3 has 3 cells");
  refused("position,50,run 2\n-1,1,1\n0,5,5\n1,1,1\n", "'run 2' is not a distance");
  refused("position (pixels),50\n-1,1\n0,5\n1,1\n", "not in mm");
  refused("position (steps),50\n-1,1\n0,5\n1,1\n", "not in mm");
  refused("position_mm / depth_cm,5\n-1,1\n0,5\n1,1\n", "two units");
  refused("-1,1\n0,5\n1,1\nposition,50\n-1,1\n0,5\n1,1\n", "no header");
  refused("position,50\n-1,1\n0,5\n1,1\nposition,50\n-1,2\n0,5\n1,2\n", "each once");
  refused("position;50;100\n-1.5;1,5;2,5\n0.5;5,5;4,5\n1.5;1,5;2,5\n", "line 2, column 1");
  refused("position,50\n10,1\n11,5\n12,1\n", "centred on 11 mm");
  refused("position,50\n-1,1\n0,5\n0,1\n", "each once");
  refused("position,50,50\n-1,1,1\n0,5,5\n1,1,1\n", "each once");
  refused("position,50\n-1,-3\n0,5\n1,1\n", "not negative");
  refused("position,50\n-1,0\n0,0\n1,0\n", "sums to 0");
  refused("position;50\n-1;830\n0;2.400\n1;790\n", "thousands separator");
}

}  // namespace
}  // namespace osem
