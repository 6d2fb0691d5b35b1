#include "io/report/report.hpp"

#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "io/output/redactor.hpp"
#include "io/report/html.hpp"
#include "io/report/packing.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/problems.hpp"

namespace osem {
namespace {

Index occurrences(const std::string& page, const std::string& words) {
  Index count = 0;
  for (std::size_t place = page.find(words); place != std::string::npos; place = page.find(words, place + 1)) {
    ++count;
  }
  return count;
}

/// As the page's script does it.
std::vector<int> unpack_codes(const report::Packed& packed, std::size_t count) {
  const std::string digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<unsigned char> deflated;
  std::size_t bits = 0;
  int held = 0;
  for (const char digit : packed.base64.substr(0, packed.base64.find('='))) {
    bits = bits << 6U | digits.find(digit);
    held += 6;
    if (held >= 8) {
      held -= 8;
      deflated.push_back(static_cast<unsigned char>(bits >> held));
    }
  }
  std::vector<unsigned char> planes(2 * count);
  uLongf size = planes.size();
  REQUIRE(uncompress(planes.data(), &size, deflated.data(), deflated.size()) == Z_OK);
  std::vector<int> codes;
  for (std::size_t index = 0; index < count; ++index) {
    const int folded = planes[index] | planes[count + index] << 8U;
    const int difference = folded % 2 == 1 ? -(folded + 1) / 2 : folded / 2;
    codes.push_back(static_cast<std::int16_t>((codes.empty() ? 0 : codes.back()) + difference));
  }
  return codes;
}

Fit small_fit(const std::string& name) {
  const Scan scan(
      {1, 2, 3}, {.counts{4, 9, 50, 0, 7, 60}, .additive{1, 1, 1, 0.25, 1, 1}, .slice_normalization{1, 1, 0, 1, 2, 1}});
  return compare_counts(name, scan, std::vector<float>{3, 3, 3, 0.25, 8, 3}, std::vector<float>{1, 1, 1, 1, 1, NAN});
}

Exam patient_study() {
  return {.start = moment_from("20240131", "101502.25"),
          .tracers{{"Lu-177"}},
          .frame_of_reference = "1.2.840.99.7",
          .dicom{{"PatientName", "M\xc3\xbcller^Greta"},
                 {"PatientID", "H-4471"},
                 {"PatientBirthDate", "19570203"},
                 {"AccessionNumber", "ACC9"},
                 {"StudyInstanceUID", "1.2.840.99.8"},
                 {"PatientSex", "F"}}};
}

TEST_CASE("report: packed values come back within their stated error, beside a hot voxel too") {
  const std::size_t count = GENERATE(300, 301, 302);
  Buffer<float> values = testing::random_values(static_cast<Index>(count), count, 1, 2);
  values[5] = -250;
  values[6] = 250;
  values[7] = NAN;
  values[8] = 0;
  const report::Packed packed = report::pack_values(values, 1);
  CHECK(packed.base64.size() % 4 == 0);
  const std::vector<int> codes = unpack_codes(packed, count);
  values[7] = 0;
  for (std::size_t index = 0; index < count; ++index) {
    CHECK(codes[index] * std::abs(codes[index]) * packed.step * packed.step == Approx(values[index]).epsilon(5e-4));
  }
  const std::vector<float> labels{0, 70000, 3, 3};
  CHECK(unpack_codes(report::pack_labels(labels, std::vector<float>{3, 70000}), 4) == std::vector{0, 2, 1, 1});
}

TEST_CASE("report: a fit adds scatter to the estimate, and leaves out dead bins") {
  const Fit fit = small_fit("scan");
  CHECK(fit.measured_total == 20);
  CHECK(fit.estimated_total == 17.5);
  CHECK(fit.additive_total == 3.25);
  CHECK(fit.chi_square_bins == 3);
  CHECK(fit.chi_square == Approx(25.0 / 4 + 4.0 / 9));
  CHECK(std::ranges::equal(fit.estimated.values(), std::vector<float>{4, 4, -1, 0.5, 9, -1}));
}

TEST_CASE("report: a long scan is sampled by whole rows, but summed over all of them") {
  const ScanShape shape{100, 8, 16};
  Buffer<float> counts(shape.size());
  for (Index row = 0; row < shape.slices; ++row) {
    std::fill_n(&counts[row * 128], 128, static_cast<float>(row));
  }
  const Fit fit = compare_counts("", Scan(shape, {counts}), counts, std::vector<float>(128, 1), 0, 1024);
  CHECK(fit.measured.shape() == ImageShape{25, 8, 16});
  CHECK(fit.measured.at(3, 7, 15) == 12);
  CHECK(fit.measured_total == 4950 * 128);
}

TEST_CASE("report: any stack shrinks to its room, by means of blocks") {
  for (const ImageShape shape : {ImageShape{19100, 336, 336}, {1 << 24, 1, 1}, {1, 4096, 4096}, {3, 1, 1 << 24}}) {
    const Index left = report::steps_to_fit(shape, 1 << 20).of(shape).size();
    CHECK(left <= 1 << 20);
    CHECK(left > 1 << 19);
  }
  CHECK(report::steps_to_fit({128, 128, 128}, 1 << 21) == report::Steps{});
  const Image image({3, 1, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9});
  CHECK(std::ranges::equal(report::block_means(image, {2, 2}).values(), std::vector<float>{3, 4.5, 7.5, 9}));
  CHECK(std::ranges::equal(report::block_middles(image, {2, 2}).values(), std::vector<float>{5, 6, 8, 9}));
}

TEST_CASE("report: a big stack's page holds a smaller one") {
  const Image image({400, 128, 128}, 0.0F);
  const std::string page = report_html({.volume{image}, .warnings = std::vector(500, std::string(5000, 'w'))});
  CHECK(occurrences(page, R"("size":[128,128,200],"steps":[1,1,2])") == 1);
  CHECK(occurrences(page, "and 400 more") == 1);
  CHECK(page.size() < 600000);
}

TEST_CASE("report: the page has each part that was given, and names nothing on a network") {
  const Image image({2, 2, 2}, 3.0F);
  const Image labels(image.shape(), 1.0F);
  Report report{.volume{image, {}, Units::becquerel_per_ml},
                .deviation = &image,
                .labels = &labels,
                .regions = RegionTable{{{1, 8, 16.0, {48, 3, 3}}}, Units::becquerel_per_ml},
                .fits{small_fit("bed 1")},
                .settings{{"iterations", Index{4}}},
                .warnings{"2 negative counts were set to 0"},
                .findings{passed(Check::centre, "0.1 bins off"), {Check::mu_units, Verdict::accepted, "is foam"}},
                .timings{{"solve", 12.34}}};
  report.fits[0].log_likelihoods = {-5.5, -2.25, -std::numeric_limits<double>::infinity()};
  const std::string page = report_html(report);
  for (const char* part : {"not a medical device", "<th>total (Bq)</th>", "<td>48</td>", "<td>bed 1</td><td>20</td>",
                           "<th>iterations</th><td>4</td>", "<li>2 negative", "12.3 ms", "[-5.5,-2.25,null]",
                           R"("mu":null)", R"("deviation":{)", R"("labels":[1.0])", "default-src 'none'",
                           "<th>centre</th><td>passed: 0.1 bins off", "<th>mu-units</th><td>accepted: is foam"}) {
    INFO(part);
    CHECK(occurrences(page, part) == 1);
  }
  CHECK(occurrences(page, "://") == occurrences(page, "\"http://www.w3.org/2000/svg\""));
  CHECK(occurrences(page, "{{") == 0);
  const Image other({1, 2, 2}, 0.0F);
  report.mu_per_cm = &other;
  CHECK_THROWS_AS(report_html(report), InputError);
}

TEST_CASE("report: text from files makes no markup") {
  const auto page_with = [](const std::string& words, bool identifiers) {
    const Image image({1, 1, 1}, 1.0F);
    const Exam exam{.tracers{{"n" + words}}, .dicom{{"PatientName", words}}};
    return report_html({.volume{image, {}, Units::counts, exam},
                        .acquisitions{{.manufacturer = words, .model = words, .collimator_name = words}},
                        .fits{small_fit(words)},
                        .settings{{words, words}},
                        .warnings{words},
                        .timings{{words, 1}},
                        .identifiers = identifiers});
  };
  const bool identifiers = GENERATE(false, true);
  const std::string plain = page_with("plain", identifiers);
  for (const char* words : {"</script><script>alert(1)</script>", "<!--", "\"'><img src=x onerror=alert(1)>",
                            "{{data}}", "{{", "\xff\xc3<b>"}) {
    const std::string page = page_with(words, identifiers);
    for (const char* mark : {"<", ">", "\"", "'", "\xff"}) {
      CHECK(occurrences(page, mark) == occurrences(plain, mark));
    }
  }
  CHECK(report::escaped("<a&b>\x1b\xc3\xbc\xff") == "&#60;a&#38;b&#62;\\x1b\xc3\xbc\xef\xbf\xbd");
  CHECK(report::escaped(std::string("a\0b", 3)) == "a\\x00b");
}

TEST_CASE("report: the patient is named only when that is asked for") {
  const Image image({1, 1, 1}, 1.0F);
  const Exam exam = patient_study();
  Report report{.volume{image, {}, Units::counts, exam},
                .acquisitions{{.model = "for greta", .exam{.dicom{{"PatientID", "second-bed-id"}}}}},
                .fits{small_fit("Jones scan.dcm")},
                .settings{{"scan", "/data/Jones/Jones scan.dcm"},
                          {"command", "osem recon Okafor"},
                          {"config", "ct = \"Okafor\""},
                          {"decay_to", "091500"},
                          {"subset_order", "/subsets"}},
                .warnings{"Okafor: H-4471 and second-bed-id differ; see 1.2.840.99.7"},
                .findings{doubt(Check::coverage, "Okafor/: is short")},
                .files{"/data/Jones/Jones scan.dcm", "Okafor/"}};
  const std::vector secrets{"M\xc3\xbcller", "greta",  "H-4471", "19570203", "ACC9",   "1.2.840",
                            "20240131",      "101502", "091500", "Jones",    "Okafor", "second-bed-id"};
  const std::string anonymous = report_html(report);
  report.identifiers = true;
  const std::string named = report_html(report);
  for (const char* secret : secrets) {
    INFO(secret);
    CHECK(occurrences(anonymous, secret) == 0);
    CHECK(occurrences(named, secret) > 0);
  }
  for (const char* kept : {"<td>Lu-177</td>", "<td>/subsets</td>", "<th>scan</th><td>[file 1]</td>"}) {
    CHECK(occurrences(anonymous, kept) == 1);
  }
}

TEST_CASE("report: files, names, dates and UIDs leave a message, and the rest stays") {
  const std::vector<FilePath> files{"scans/Ann Lee/bed 1.hs", "./Lee ct/", "12", "../x/../Roe"};
  const Redactor redacted(files, std::vector{patient_study()});
  const auto check = [&](std::string_view words, const std::string& expected) { CHECK(redacted(words) == expected); };
  check("scans/Ann Lee/bed 1.hs: differs from that of ./Lee ct/, so check",
        "[file 1]: differs from that of [file 2], so check");
  check("./Lee ct/Ann Lee 003: is no slice", "[file 2]: is no slice");
  check("scans/Ann Lee/her data: is short", "[removed]: is short");
  check("names 'bed 1.hs' and Roe.", "names '[file 1]' and [file 4].");
  check("12: 12 negative counts", "[file 3]: 12 negative counts");
  check("not /home/lee/x, lee.dcm or a/b_c", "not [removed], [removed] or [removed]");
  check("from D:\\Lee\\scan", "from [removed]");
  check("GRETA_m\xc3\xbcller (h-4471)", "[removed]_[removed] ([removed])");
  check("on 2023-12-01, 1.12.2023, 11/01/2023 or 20231201T0930: 1.3.6.1.4",
        "on [removed], [removed], [removed] or [removed]: [removed]");
  for (const char* kept :
       {"3 negative values of /additive were set to 0", "/slice_normalization is 0.15 1/cm, 6 cps/MBq",
        "187.2-228.8 keV; rows 20:108; 20480000 counts; version 0.1.0", "gretas; 1.5,0.2,35"}) {
    check(kept, kept);
  }
}

}  // namespace
}  // namespace osem
