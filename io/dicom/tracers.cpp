// What was injected.
#include <algorithm>
#include <array>

#include "data/physics/nuclides.hpp"
#include "io/dicom/exam.hpp"

namespace osem::dicom {
namespace {

struct NuclideCode {
  const char* name;
  const char* snomed;
  const char* old_snomed;
  const char* meaning;
};

// From the standard's context groups 18 and 4020.
constexpr std::array nuclide_codes{
    NuclideCode{"Tc-99m", "72454006", "C-163A8", "^99m^Technetium"},
    NuclideCode{"Lu-177", "447553000", "C-101ED", "^177^Lutetium"},
    NuclideCode{"I-123", "21572004", "C-114A4", "^123^Iodine"},
    NuclideCode{"I-124", "40937006", "C-114A5", "^124^Iodine"},
    NuclideCode{"I-125", "68630002", "C-114A6", "^125^Iodine"},
    NuclideCode{"I-131", "1368003", "C-114B1", "^131^Iodine"},
    NuclideCode{"In-111", "56609000", "C-145A4", "^111^Indium"},
    NuclideCode{"Tl-201", "60057003", "C-138A9", "^201^Thallium"},
    NuclideCode{"Ga-67", "2008008", "C-131A2", "^67^Gallium"},
    NuclideCode{"Ga-68", "35337001", "C-131A3", "^68^Gallium"},
    NuclideCode{"Y-90", "14691008", "C-162A7", "^90^Yttrium"},
    NuclideCode{"Sm-153", "419804008", "C-B1134", "^153^Samarium"},
    NuclideCode{"Re-186", "395865006", "C-11906", "^186^Rhenium"},
    NuclideCode{"Re-188", "423578007", "C-1018D", "^188^Rhenium"},
    NuclideCode{"Cu-64", "3932008", "C-127A2", "^64^Copper"},
    NuclideCode{"Cu-67", "53700003", "C-127A3", "^67^Copper"},
    NuclideCode{"Pb-203", "47588004", "C-132A8", "^203^Lead"},
    NuclideCode{"Ra-223", "24853006", "C-136A2", "^223^Radium"},
    NuclideCode{"Xe-133", "80751004", "C-172A8", "^133^Xenon"},
    NuclideCode{"Co-57", "27054007", "C-144A3", "^57^Cobalt"},
    NuclideCode{"F-18", "77004003", "C-111A1", "^18^Fluorine"},
    NuclideCode{"C-11", "40565003", "C-105A1", "^11^Carbon"},
    NuclideCode{"N-13", "21576001", "C-107A1", "^13^Nitrogen"},
    NuclideCode{"O-15", "129504001", "C-B1038", "^15^Oxygen"},
    NuclideCode{"Rb-82", "79197006", "C-159A2", "^82^Rubidium"},
    NuclideCode{"Zr-89", "63360001", "C-168A4", "^89^Zirconium"},
};

std::string read_nuclide(const Item& drug) {
  const Item code = drug.item(DCM_RadionuclideCodeSequence);
  const std::string value = code.text(DCM_CodeValue);
  for (const NuclideCode& known : nuclide_codes) {
    if (value == known.snomed || value == known.old_snomed) {
      return known.name;
    }
  }
  std::string meaning = code.text(DCM_CodeMeaning);
  for (const std::string& name : {meaning, value, drug.text(DCM_Radiopharmaceutical)}) {
    if (const std::optional<Nuclide> nuclide = find_nuclide(name)) {
      return nuclide->name;
    }
  }
  return meaning;
}

/// An NM file's dose is in MBq and a PET file's in Bq, though some cameras write Bq too. Nobody is given 100 GBq.
std::optional<double> read_activity_mbq(const Item& root, const Item& drug) {
  constexpr double most_mbq = 1e5;
  const std::optional<double> dose = drug.positive(DCM_RadionuclideTotalDose);
  return dose && (*dose > most_mbq || root.text(DCM_Modality) == "PT") ? *dose / 1e6 : dose;
}

Tracer read_tracer(const Item& root, const Item& drug) {
  Tracer tracer{.nuclide = read_nuclide(drug),
                .half_life_s = drug.positive(DCM_RadionuclideHalfLife),
                .injection = read_date_time(root, drug, DCM_RadiopharmaceuticalStartDateTime),
                .activity_mbq = read_activity_mbq(root, drug),
                .pharmaceutical = drug.text(DCM_Radiopharmaceutical)};
  const std::optional<double> seconds = moment_from("", drug.text(DCM_RadiopharmaceuticalStartTime)).seconds;
  // A form that was never filled in has a time of 000000, and no dose.
  if (!tracer.injection.seconds && (seconds > 0 || tracer.activity_mbq)) {
    tracer.injection.seconds = seconds;
  }
  return tracer;
}

void write_nuclide(const Item& drug, const Tracer& tracer) {
  if (tracer.nuclide.empty()) {
    return;
  }
  const Item code = drug.make_item(DCM_RadionuclideCodeSequence);
  const std::optional<Nuclide> listed = find_nuclide(tracer.nuclide);
  const std::string name = listed ? listed->name : tracer.nuclide;
  const auto* known = std::ranges::find(nuclide_codes, name, &NuclideCode::name);
  const bool standard = known != nuclide_codes.end();
  // A scheme whose name starts with 99 is private.
  code.set(DCM_CodeValue, standard ? known->snomed : name.substr(0, 16));
  code.set(DCM_CodingSchemeDesignator, standard ? "SCT" : "99OSEM");
  code.set(DCM_CodeMeaning, standard ? known->meaning : name.substr(0, 64));
  if (listed) {
    drug.set_numbers(DCM_RadionuclideHalfLife, {listed->half_life_s});
  }
}

}  // namespace

std::vector<Tracer> read_tracers(const Item& root) {
  std::vector<Tracer> tracers;
  std::vector<Tracer> unnamed;
  for (const Item& drug : root.items(DCM_RadiopharmaceuticalInformationSequence)) {
    const Tracer tracer = read_tracer(root, drug);
    if (!tracer.nuclide.empty()) {
      tracers.push_back(tracer);
    } else if (tracer.half_life_s || tracer.injection.seconds || tracer.activity_mbq ||
               !tracer.pharmaceutical.empty()) {
      unnamed.push_back(tracer);
    }
  }
  const std::size_t named = tracers.size();
  for (const Item& window : root.items(DCM_EnergyWindowInformationSequence)) {
    const std::optional<Nuclide> nuclide = find_nuclide(window.text(DCM_EnergyWindowName));
    if (nuclide && std::ranges::count(tracers, nuclide->name, &Tracer::nuclide) == 0) {
      tracers.push_back({nuclide->name});
    }
  }
  if (unnamed.size() == 1 && tracers.size() == named + 1) {
    unnamed.front().nuclide = tracers.back().nuclide;
    tracers.pop_back();
  }
  tracers.insert(tracers.end(), unnamed.begin(), unnamed.end());
  return tracers;
}

void write_tracers(const Item& root, const std::vector<Tracer>& tracers) {
  for (std::size_t index = 0; index < tracers.size(); ++index) {
    const Tracer& tracer = tracers[index];
    const Item drug = root.make_item(DCM_RadiopharmaceuticalInformationSequence, index);
    write_nuclide(drug, tracer);
    if (tracer.half_life_s) {
      drug.set_numbers(DCM_RadionuclideHalfLife, {*tracer.half_life_s});
    }
    if (tracer.injection.seconds) {
      drug.set(DCM_RadiopharmaceuticalStartTime, time_text(tracer.injection));
      write_date_time(drug, DCM_RadiopharmaceuticalStartDateTime, tracer.injection);
    }
    if (tracer.activity_mbq) {
      drug.set_numbers(DCM_RadionuclideTotalDose, {*tracer.activity_mbq});
    }
    if (!tracer.pharmaceutical.empty()) {
      drug.set(DCM_Radiopharmaceutical, tracer.pharmaceutical);
    }
  }
  for (const Item& drug : root.items(DCM_RadiopharmaceuticalInformationSequence)) {
    if (!drug.item(DCM_RadionuclideCodeSequence).exists()) {
      drug.set(DCM_RadionuclideCodeSequence);
    }
  }
}

}  // namespace osem::dicom
