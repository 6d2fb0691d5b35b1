#include "io/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "io/csv/region_table.hpp"
#include "io/output/redactor.hpp"
#include "io/report/assets.hpp"
#include "io/report/html.hpp"
#include "io/report/page_data.hpp"

namespace osem {
namespace {

using report::Rows;

std::string fixed(double value, int decimals) {
  const bool rounds_to_zero = std::abs(value) < 0.5 * std::pow(10, -decimals);
  return fmt::format("{:.{}f}", rounds_to_zero ? 0 : value, decimals);
}

std::string section(const std::string& title, const std::string& markup, const std::string& note = {}) {
  return markup.empty() ? ""
                        : text("<section>\n<h2>", title, "</h2>\n", markup,
                               note.empty() ? "" : "\n<p class=\"note\">" + note + "</p>", "\n</section>");
}

/// The same report, with nothing in its text that names the patient.
Report anonymous(Report report) {
  std::vector<Exam> studies{report.volume.exam};
  std::ranges::transform(report.acquisitions, std::back_inserter(studies), &Acquisition::exam);
  const Redactor redacted(report.files, studies);
  report.volume.exam = {.tracers{{redacted(report.volume.exam.nuclide())}}};
  for (Acquisition& acquisition : report.acquisitions) {
    for (std::string* words : {&acquisition.manufacturer, &acquisition.model, &acquisition.collimator_name}) {
      *words = redacted(*words);
    }
  }
  report.settings = redacted(report.settings);
  std::ranges::for_each(report.warnings, [&](std::string& warning) { warning = redacted(warning); });
  std::ranges::for_each(report.findings, [&](Finding& finding) { finding.words = redacted(finding.words); });
  std::ranges::for_each(report.fits, [&](Fit& fit) { fit.name = redacted(fit.name); });
  std::ranges::for_each(report.timings, [&](Timing& timing) { timing.step = redacted(timing.step); });
  return report;
}

void add_known(Rows& rows, const std::string& heading, const std::string& value) {
  if (value.find_first_not_of(' ') != std::string::npos) {
    rows.push_back({heading, value});
  }
}

Rows identity_rows(const Exam& exam) {
  Rows rows;
  for (const auto& [heading, keyword] : {std::pair{"Patient", "PatientName"},
                                         {"Patient ID", "PatientID"},
                                         {"Born", "PatientBirthDate"},
                                         {"Accession number", "AccessionNumber"},
                                         {"Study", "StudyDescription"},
                                         {"Study UID", "StudyInstanceUID"}}) {
    add_known(rows, heading, exam.dicom.contains(keyword) ? exam.dicom.at(keyword) : "");
  }
  add_known(rows, "Scan started", date_text(exam.start) + ' ' + time_text(exam.start));
  return rows;
}

std::string describe_view_times(const std::vector<Acquisition>& acquisitions) {
  std::string times;
  for (const Acquisition& acquisition : acquisitions) {
    if (const std::vector<double>& seconds = acquisition.view_duration_s; !seconds.empty()) {
      const double mean = std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(seconds.size());
      times += text(times.empty() ? "" : ", ", fmt::format("{:.4g} s", mean));
    }
  }
  return times;
}

Rows summary_rows(const Report& report) {
  const VolumeView& volume = report.volume;
  Rows rows = identity_rows(volume.exam);
  add_known(rows, "Nuclide", volume.exam.nuclide());
  if (!report.acquisitions.empty()) {
    const Acquisition& first = report.acquisitions.front();
    add_known(rows, "Scanner", first.manufacturer + ' ' + first.model);
    add_known(rows, "Collimator", first.collimator_name);
    add_known(rows, "Bed positions", report.acquisitions.size() > 1 ? text(report.acquisitions.size()) : "");
    add_known(rows, "Time per view", describe_view_times(report.acquisitions));
  }
  const ImageShape& shape = volume.image.shape();
  rows.push_back({"Matrix", text(shape.nx, " x ", shape.ny, " x ", shape.slices)});
  if (volume.placement) {
    const auto [x, y, z] = voxel_sizes_mm(*volume.placement);
    rows.push_back({"Voxel", fmt::format("{:.4g} x {:.4g} x {:.4g} mm", x, y, z)});
  }
  add_known(rows, "Units", find_text(describe(volume.units), "units"));
  return rows;
}

std::string warning_section(std::vector<std::string> warnings) {
  constexpr std::size_t most = 100;
  if (const std::size_t count = warnings.size(); count > most) {
    warnings.resize(most);
    warnings.push_back(text("and ", count - most, " more, which are in the log"));
  }
  return section("Warnings", warnings.empty() ? "<p>None.</p>" : report::bullet_list(warnings));
}

std::string check_section(const std::vector<Finding>& findings) {
  constexpr std::array verdicts{"passed", "warning", "accepted", "refused"};
  Rows rows;
  for (const Finding& finding : findings) {
    rows.push_back({std::string(check_name(finding.check)),
                    text(verdicts.at(static_cast<std::size_t>(finding.verdict)), ": ", finding.words)});
  }
  return section("Checks", report::row_table(rows),
                 "A check that is not listed had nothing to go by, or nothing to measure. An accepted one would have "
                 "refused the study, but was overruled.");
}

std::string region_section(const std::optional<RegionTable>& regions) {
  if (!regions) {
    return {};
  }
  return section("Regions", report::column_table(region_cells(*regions)),
                 regions->replicates > 1
                     ? text("Each std is that of the column before it, over ", regions->replicates,
                            " bootstrap replicates. It covers counting noise, and not calibration, partial volume or "
                            "the drawing of the region.")
                     : "");
}

std::string fit_section(const std::vector<Fit>& fits) {
  Rows rows{{"counts", "measured", "estimated", "difference", "scatter and randoms", "chi-square per bin"}};
  const auto percent = [](double part, double whole) { return whole > 0 ? fixed(100 * part / whole, 2) + " %" : ""; };
  for (const Fit& fit : fits) {
    rows.push_back(
        {fit.name, fixed(fit.measured_total, 0), fixed(fit.estimated_total, 0),
         percent(fit.estimated_total - fit.measured_total, fit.measured_total),
         fit.additive_total > 0 ? percent(fit.additive_total, fit.estimated_total) : "not modelled",
         fit.chi_square_bins > 0 ? fixed(fit.chi_square / static_cast<double>(fit.chi_square_bins), 3) : ""});
  }
  return section("Measured and estimated counts", report::column_table(rows),
                 "Dead bins are left out. Pearson's chi-square is over the bins that expect a count or more: counting "
                 "noise alone makes it about 1, and fitting that noise makes it less.");
}

Rows setting_rows(const Attributes& settings) {
  Rows rows;
  for (const auto& [name, value] : settings) {
    constexpr int digits = 8;
    rows.push_back({name, attribute_text(value, digits)});
  }
  return rows;
}

Rows timing_rows(const std::vector<Timing>& timings) {
  Rows rows;
  for (const Timing& timing : timings) {
    rows.push_back({timing.step, fixed(timing.milliseconds, 1) + " ms"});
  }
  return rows;
}

std::string page(const Report& report) {
  return report::filled(
      report::page_html,
      {{"style", report::page_style},
       {"script", report::page_script},
       {"version", report::program_version},
       {"privacy", report.identifiers ? "This page holds patient identifiers."
                                      : "Names, IDs, dates, UIDs and file names are left out of this page."},
       {"summary", report::row_table(summary_rows(report))},
       {"warnings", warning_section(report.warnings)},
       {"checks", check_section(report.findings)},
       {"regions", region_section(report.regions)},
       {"fits", fit_section(report.fits)},
       {"settings", section("Settings", report::row_table(setting_rows(report.settings)))},
       {"timings", section("Timings", report::row_table(timing_rows(report.timings)))},
       {"data", report::page_data(report)}});
}

}  // namespace

std::string report_html(Report report) {
  for (const Image* layer : {report.deviation, report.mu_per_cm, report.labels}) {
    if (layer != nullptr && layer->shape() != report.volume.image.shape()) {
      throw InputError("the report's standard deviation, mu map and labels must have the image's shape");
    }
  }
  if (report.volume.placement && !is_upright(*report.volume.placement)) {
    throw InputError("the report's image must have x to the patient's left and y to the back");
  }
  return report.identifiers ? page(report) : page(anonymous(std::move(report)));
}

}  // namespace osem
