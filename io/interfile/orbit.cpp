// Where and when each view of a SPECT scan was taken.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/interfile/dialect.hpp"
#include "io/interfile/kinds.hpp"

namespace osem::interfile {
namespace {

/// A key's entry for each head; its value is empty where there is none. The SPECT block repeats for each head within
/// each window, or only for the heads, or not at all.
std::vector<Entry> per_head(const Header& header, std::string_view key, const Acquisition& acquisition) {
  const std::vector<Entry> given = header.all(key);
  const Index heads = acquisition.heads;
  const Index count = std::ssize(given);
  const bool each_head = count == heads || count == heads * std::ssize(acquisition.windows);
  std::vector<Entry> entries(heads);
  for (Index index = 0; index < count; ++index) {
    const Entry& next = given[index];
    Entry& entry = entries[each_head ? index % heads : 0];
    if (entry.value.empty()) {
      entry = next;
    } else if (!next.value.empty() && plain(next.value) != plain(entry.value) &&
               (!to_number(next.value) || to_number(next.value) != to_number(entry.value))) {
      throw InputError("`", next.name, "` is both ", entry.value, " and ", next.value,
                       ": give it once for each head, and the same in every energy window");
    }
  }
  return entries;
}

/// The same, where a head without a value has the first head's.
std::vector<Entry> per_head_or_first(const Header& header, std::string_view key, const Acquisition& acquisition) {
  std::vector<Entry> entries = per_head(header, key, acquisition);
  std::ranges::replace_if(
      entries, [](const Entry& entry) { return entry.value.empty(); }, Entry(entries[0]));
  return entries;
}

double one_number(const Entry& entry) {
  const std::optional<double> number = to_number(entry.value);
  if (!number) {
    throw InputError("`", entry.name, "` is '", entry.value, "': it must be one number, with a point for decimals");
  }
  return *number;
}

/// 1 if DICOM's angle grows from view to view. The standard's default is CW.
double direction_sign(const Entry& direction) {
  const std::string word = plain(direction.value);
  if (word != "ccw" && word != "cw" && !word.empty()) {
    throw InputError("`", direction.name, "` is '", direction.value, "': it must be CW or CCW");
  }
  return word == "ccw" ? 1 : -1;
}

void explain_start(const Header& header, Dialect dialect, double start_deg, ScanHeader& scan) {
  const char* rule = dialect == Dialect::xmedcon  ? "XMedCon's convention (180 minus DICOM's)"
                     : dialect == Dialect::simind ? "SIMIND's convention (DICOM's minus 180)"
                                                  : "STIR's convention (DICOM's)";
  // STIR names no program, and SIMIND's sense of rotation has been checked only from 0.
  const bool in_doubt = dialect == Dialect::simind
                            ? std::fmod(start_deg, 180) != 0
                            : dialect == Dialect::stir && header.has({"conversion program", "program author"});
  const std::string reading =
      text("start angle ", start_deg, " is read in ", rule, ", so the first view is at ",
           dicom_angle_deg(start_deg, dialect), " degrees",
           in_doubt ? "; that is unchecked for this header, so look at the image's orientation" : "",
           "; {start_angle} overrides it");
  if (in_doubt) {
    scan.findings.push_back(doubt(Check::angles, reading));
  } else {
    scan.notes.push_back(reading);
  }
}

std::vector<double> read_angles(const Header& header, Dialect dialect, ScanHeader& scan) {
  const Index heads = scan.acquisition.heads;
  const Index views = scan.shape.views / heads;
  const std::vector<Entry> extents = per_head_or_first(header, "extent of rotation", scan.acquisition);
  const std::vector<Entry> directions = per_head_or_first(header, "direction of rotation", scan.acquisition);
  const std::vector<Entry> starts = per_head(header, "start angle", scan.acquisition);
  if (extents[0].value.empty()) {
    scan.findings.push_back(doubt(Check::angles, "the header has no `extent of rotation`, so its angles are unknown"));
    return {};
  }
  if (directions[0].value.empty()) {
    scan.findings.push_back(doubt(
        Check::angles,
        "the header has no `direction of rotation`: CW is assumed; if the image is mirrored, give {direction} ccw"));
  }
  if (starts[0].value.empty()) {
    scan.findings.push_back(doubt(Check::angles, "the header has no `start angle`: 0 is assumed"));
  }
  const double first_start = starts[0].value.empty() ? 0 : one_number(starts[0]);
  explain_start(header, dialect, first_start, scan);

  std::vector<double> angles;
  for (Index head = 0; head < heads; ++head) {
    // GATE gives the extent the sign of its turn.
    const double extent = is_from_gate(header) ? std::abs(one_number(extents[head])) : one_number(extents[head]);
    if (extent <= 0) {
      throw InputError("`extent of rotation` is ", extent,
                       ": it must be positive; a camera that did not turn took planar images");
    }
    const double sign = direction_sign(directions[head]);
    double start = dicom_angle_deg(starts[head].value.empty() ? first_start : one_number(starts[head]), dialect);
    if (head > 0 && !starts[head].value.empty() && is_from_gate(header)) {
      // GATE counts from the first head, in the direction of rotation.
      start = angles[0] + sign * (one_number(starts[head]) - first_start);
    } else if (head > 0 && starts[head].value.empty()) {
      const double apart = 360 / static_cast<double>(heads);
      const std::string missing = text("head ", head + 1, " has no `start angle`");
      // With a shorter arc, the heads may as well be at right angles.
      if (extent < apart - 1) {
        scan.findings.push_back(
            doubt(Check::angles, missing + ", so the angles are unknown: add one to each head's block"));
        return {};
      }
      start = angles[0] + sign * apart * static_cast<double>(head);
      scan.findings.push_back(doubt(Check::angles, missing, ": the heads are assumed to be ", apart, " degrees apart"));
    }
    for (Index view = 0; view < views; ++view) {
      angles.push_back(start + sign * extent * static_cast<double>(view) / static_cast<double>(views));
    }
  }
  return angles;
}

/// The file that holds SIMIND's radii, if the orbit needs one.
std::optional<FilePath> orbit_file(const Header& header) {
  const std::string name = header.value({";# Non-Uniform Orbit File"});
  if (name.empty() || plain(name) == "none" || header.has({"radii"})) {
    return std::nullopt;
  }
  const FilePath file = header.locate(name);
  return header.word({"orbit"}) == "circular" && !is_there(file) ? std::nullopt : std::optional(file);
}

/// A radius in cm starts each line.
std::vector<double> read_orbit_file(const FilePath& file, Index views) {
  constexpr Index most_bytes = Index{1} << 22;
  return about_file("its orbit file " + file.string(), [&] {
    std::vector<double> radii;
    for (const std::string& line : read_lines(InputFile(file), most_bytes)) {
      radii.push_back(mm_per_cm *
                      one_number({.key{}, .name = "radius", .value = line.substr(0, line.find_first_of(" \t"))}));
    }
    if (std::ssize(radii) != views) {
      throw InputError("has ", radii.size(), " radii but the scan has ", views, " views: it needs one a view");
    }
    return radii;
  });
}

std::vector<double> read_listed_radii(const Header& header, const ScanHeader& scan) {
  const Index heads = scan.acquisition.heads;
  const Index views = scan.shape.views / heads;
  const std::vector<Entry> lists = per_head(header, "radii", scan.acquisition);
  const std::vector<Entry> single = per_head(header, header.has({"radius"}) ? "radius" : ";# radius", scan.acquisition);
  const auto entry_of = [&](Index head) { return lists[head].value.empty() ? single[head] : lists[head]; };
  std::vector<double> radii;
  for (Index head = 0; head < heads && std::ssize(radii) < scan.shape.views; ++head) {
    const Entry entry = entry_of(entry_of(head).value.empty() ? 0 : head);
    std::vector<double> values = entry.numbers();
    if (values.empty()) {
      return {};
    }
    if (values.size() == 1) {
      values.assign(views, double{values[0]});
    }
    if (std::ssize(values) != views && (head > 0 || std::ssize(values) != scan.shape.views)) {
      throw InputError("`", entry.name, "` has ", values.size(), " values but there are ", views,
                       " projections: it needs one for each, with a point for decimals");
    }
    radii.insert(radii.end(), values.begin(), values.end());
  }
  return radii;
}

std::vector<double> read_radii(const Header& header, Dialect dialect, ScanHeader& scan) {
  if (const std::optional<FilePath> file = orbit_file(header)) {
    if (!is_there(*file)) {
      scan.findings.push_back(
          doubt(Check::orbit, "its orbit file ", file->string(), " is missing, so the radii are unknown"));
      return {};
    }
    scan.notes.push_back(text("the radii are read from ", file->string(), ", in cm"));
    return read_orbit_file(*file, scan.shape.views);
  }
  std::vector<double> radii = read_listed_radii(header, scan);
  if (dialect == Dialect::simind && !radii.empty() && simind_mm_per_unit(header) > 1.0) {
    scan.notes.push_back(text("radius ", radii[0], " is read in cm, as SIMIND wrote it before version 8"));
    std::ranges::for_each(radii, [](double& radius) { radius *= mm_per_cm; });
  }
  // Writers put 0 where they know none.
  return std::ranges::all_of(radii, [](double radius) { return radius == 0; }) ? std::vector<double>{} : radii;
}

std::vector<double> read_listed_times(const Header& header, const char* key, Index views) {
  std::vector<double> times = header.numbers({key});
  if (!times.empty() && std::ssize(times) != views) {
    throw InputError("`", key, "` has ", times.size(), " values but there are ", views,
                     " views: mend it, or remove it");
  }
  return times;
}

std::vector<double> read_durations(const Header& header, ScanHeader& scan) {
  if (header.has({durations_key})) {
    std::vector<double> durations = read_listed_times(header, durations_key, scan.shape.views);
    if (durations.empty() || std::ranges::min(durations) < 0) {
      throw InputError("`", durations_key, "` must hold times of 0 or more: mend it, or remove it");
    }
    return durations;
  }
  if (is_from_xmedcon(header)) {
    scan.notes.emplace_back("XMedCon's time per projection and patient orientation are unreliable, and are not used");
    return {};
  }
  const Index views = scan.shape.views / scan.acquisition.heads;
  std::vector<double> durations;
  for (const Entry& entry : per_head_or_first(header, "time per projection (sec)", scan.acquisition)) {
    if (!entry.value.empty() && one_number(entry) > 0) {
      durations.insert(durations.end(), views, one_number(entry));
    }
  }
  if (std::ssize(durations) == scan.shape.views) {
    return durations;
  }
  const std::optional<double> whole_s = read_time_frame(header).duration_s;
  if (!whole_s) {
    return {};
  }
  durations.assign(scan.shape.views, *whole_s / static_cast<double>(views));
  scan.notes.push_back(text("the time per view is taken to be the image duration over ", views, " projections, ",
                            durations[0], " s; add `time per projection (sec)` if they were not taken one at a time"));
  return durations;
}

/// Empty if each head's views simply follow one another from the study's time. What the whole scan lasted beyond its
/// views is shared among the pauses between them.
std::vector<double> read_starts(const Header& header, const ScanHeader& scan) {
  const std::vector<double>& durations = scan.acquisition.view_duration_s;
  if (header.has({starts_key}) || durations.empty()) {
    return read_listed_times(header, starts_key, scan.shape.views);
  }
  const Index views = scan.shape.views / scan.acquisition.heads;
  const TimeFrame frame = read_time_frame(header);
  const double whole_s = frame.duration_s.value_or(
      to_number(header.value({"study duration (elapsed) sec", "study duration (sec)"})).value_or(0));
  const double spare_s = whole_s - std::accumulate(durations.begin(), durations.begin() + views, 0.0);
  // A duration that sums all the heads' views, or more, is not the time that passed.
  const bool has_pauses = views > 1 && spare_s > 1e-3 * whole_s && spare_s < 0.499 * whole_s;
  if (!has_pauses && frame.start_s == 0) {
    return {};
  }
  const double pause_s = has_pauses ? spare_s / static_cast<double>(views - 1) : 0;
  std::vector<double> starts(durations.size());
  for (Index view = 0; view < std::ssize(starts); ++view) {
    starts[view] = view % views == 0 ? frame.start_s : starts[view - 1] + durations[view - 1] + pause_s;
  }
  return starts;
}

}  // namespace

void read_orbit(const Header& header, ScanHeader& scan) {
  const Dialect dialect = find_dialect(header);
  scan.geometry.angles_deg = read_angles(header, dialect, scan);
  scan.geometry.radius_mm = read_radii(header, dialect, scan);
  if (std::ranges::any_of(scan.geometry.radius_mm, [](double radius) { return radius <= 0; })) {
    throw InputError("a radius is ", std::ranges::min(scan.geometry.radius_mm), " mm: make it positive");
  }
  for (const char* key : {"X_offset", ";# X_offset"}) {
    if (to_number(header.value({key})).value_or(0) != 0) {
      scan.findings.push_back(
          doubt(Check::centre, "`", key, "` is ", header.value({key}),
                " but is not used, because writers differ on its sign: give {centre} if it matters"));
    }
  }
  const double first_deg = to_number(header.value({"first projection angle in data set"})).value_or(0);
  if (first_deg != 0 && first_deg != to_number(header.value({"start angle"}))) {
    scan.findings.push_back(doubt(Check::angles, "`first projection angle in data set` is ", first_deg, " but is not ",
                                  "used, because writers differ on its sign: give {start_angle} if it matters"));
  }
}

void read_times(const Header& header, ScanHeader& scan) {
  Acquisition& acquisition = scan.acquisition;
  acquisition.view_duration_s = read_durations(header, scan);
  acquisition.view_start_s = read_starts(header, scan);
  if (acquisition.view_start_s.empty()) {
    acquisition.exam.start = later(acquisition.exam.start, read_time_frame(header).start_s);
  }
}

}  // namespace osem::interfile
