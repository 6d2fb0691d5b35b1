#include "tools/flags/starting_command.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "data/decay.hpp"
#include "tools/log.hpp"
#include "tools/model/response_choice.hpp"

namespace osem {
namespace {

std::string shell_word(const FilePath& file) {
  std::string name = (file.string().starts_with('-') ? "./" : "") + file.string();
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("+,-./:@_").find(static_cast<char>(letter)) != std::string::npos;
  };
  if (std::ranges::all_of(name, is_plain)) {
    return name;
  }
  // Within $'...', a shell reads back the escapes that keep control characters off the terminal.
  const bool escaped = log::printable(name) != name;
  std::string word = escaped ? "$'" : "'";
  for (const char letter : name) {
    if (escaped && (letter == '\'' || letter == '\\')) {
      word += '\\';
    }
    word += letter == '\'' && !escaped ? "'\\''" : log::printable({letter});
  }
  return word + "'";
}

/// The window of the nuclide's usual photopeak; failing that, the one with most counts.
WindowChoice likely_window(const Acquisition& acquisition, std::span<const double> counts) {
  if (const std::optional<Nuclide> nuclide = find_nuclide(acquisition.study.nuclide())) {
    for (const double photopeak_kev : nuclide->photopeaks_kev) {
      const double kev = std::round(photopeak_kev);
      if (std::ranges::count_if(acquisition.windows, [&](const auto& window) { return holds(window, kev); }) == 1) {
        return {.kev = kev};
      }
    }
  }
  return {.number = std::ranges::max_element(counts) - counts.begin() + 1};
}

std::string scatter_flag(const ScanSource& scan) {
  for (const auto& [method, flag] :
       {std::pair{ScatterMethod::tew, " --scatter tew"}, {ScatterMethod::dew, " --scatter dew"}}) {
    try {
      find_scatter_terms(scan.acquisition().windows, scan.window(), method);
      return flag;
    } catch (const InputError&) {
      continue;  // The file lacks this method's windows.
    }
  }
  return {};
}

std::string model_flags(const ScanSource& scan) {
  const ScanGeometry& geometry = scan.header.geometry;
  std::string flags = geometry.angles_deg.empty() ? " --arc DEGREES" : "";
  const std::optional<std::string> response = suggest_response(scan);
  if (!response) {
    return flags;
  }
  return text(flags, " ", *response, scan.energy_kev() ? "" : " --energy KEV",
              geometry.radius_mm.empty() ? " --radius MM" : "", geometry.bin_size_mm ? "" : " --bin-size MM",
              geometry.slice_size_mm ? "" : " --slice-size MM");
}

}  // namespace

std::string starting_command(ScanSource scan, std::span<const double> window_counts, bool has_tables) {
  std::string command = "osem recon " + shell_word(scan.file);
  if (scan.acquisition().windows.size() > 1) {
    const WindowChoice window = likely_window(scan.acquisition(), window_counts);
    command += window.kev ? text(" --window ", *window.kev, "keV") : text(" --window ", window.number.value_or(1));
    scan.choice.window = window;
  }
  return text(command, has_tables ? "" : model_flags(scan), scatter_flag(scan), " -o image.nii.gz --preview image.png");
}

}  // namespace osem
