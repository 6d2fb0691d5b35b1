

#include "io/csv/csv.hpp"
#include "io/csv/list_file.hpp"
#include "io/output/checksums.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch_folder.hpp"

namespace osem {
namespace {

std::string little_endian(std::u16string_view units) {
  std::string bytes;
  for (const char16_t unit : units) {
    bytes += {static_cast<char>(unit % 256), static_cast<char>(unit / 256)};
  }
  return bytes;
}

TEST_CASE("a list of scans reads the same however it was saved") {
  const std::string content =
      GENERATE(as<std::string>{}, "a.h5\ndía 2/b, c.h5\n", "\xEF\xBB\xBF\x61.h5\r\ndía 2\\b, c.h5\r\n\r\n",
               "a.h5\rdía 2/b, c.h5", "# May\n\n  a.h5  # the first\n\n\t'día 2/b, c.h5'\n#old.h5\n",
               "Scans for 3 May\nFile name\na.h5\n\"día 2/b, c.h5\"\n", "path,,\na.h5,,\n,,\n\"día 2/b, c.h5\",,\n",
               "sep=;\n;\"Scan\";\n;a.h5;\n;día 2/b, c.h5;\n", little_endian(u"\uFEFFa.h5\t\r\ndía 2/b, c.h5\t\r\n"));
  CAPTURE(content);
  const ScratchFolder folder;
  const std::vector<FilePath> want{folder.write("a.h5", "1"), folder.write("día 2/b, c.h5", "2")};
  CHECK(read_list_file(folder.write("list.txt", content)) == want);
}

TEST_CASE("a list keeps scans that are missing or oddly named") {
  const ScratchFolder folder;
  const std::vector<FilePath> want{folder.path / "scan 1", folder.write("a #2.h5,", "1"), "/nowhere/files",
                                   folder.path / "d\xEDz.h5"};
  CHECK(read_list_file(folder.write("list.txt", "scan 1\na #2.h5,\n/nowhere/files\nd\xEDz.h5\n")) == want);
}

TEST_CASE("a list that cannot be followed says why") {
  using Fault = std::pair<std::string, std::string>;
  const auto [content, cause] = GENERATE(Fault{"# nothing\n", "names no scan"}, Fault{"PK\3\4", "is not a text file"},
                                         Fault{"\xFF\xFE\x01\xDCzz", "UTF-16"});
  const ScratchFolder folder;
  CHECK_THROWS_WITH(read_list_file(folder.write("list.txt", content)), ContainsSubstring(cause));
}

TEST_CASE("a line of CSV keeps text as text and numbers as numbers") {
  CHECK(csv_line({"a.h5", "", "-1.5", "+2e-3"}) == "a.h5,,-1.5,+2e-3\n");
  CHECK(csv_line({"a,b", "say \"x\"", "two\nlines", "a;b"}) == "\"a,b\",\"say \"\"x\"\"\",\"two\nlines\",\"a;b\"\n");
  CHECK(csv_line({"=1+1", "-2+3", "@SUM(A1)", "\t+x"}) == "'=1+1,'-2+3,'@SUM(A1),\"'\t+x\"\n");
}

TEST_CASE("a file's checksum is XXH3's, across blocks") {
  const ScratchFolder folder;
  CHECK(hash_text("") == "99aa06d3014798d86001c324468d497f");  // The algorithm's published value.
  std::string content(700'001, 'a');
  const std::string before = Checksums().of(folder.write("a", content));
  CHECK(before == hash_text(content));
  content.back() = 'b';
  CHECK(Checksums().of(folder.write("a", content)) != before);
}

}  // namespace
}  // namespace osem
