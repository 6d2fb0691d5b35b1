#include "tools/flags/starting_command.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "data/physics/energy_windows.hpp"
#include "recon/model/response_choice.hpp"
#include "recon/model/scatter_input.hpp"
#include "tools/flags/values.hpp"
#include "tools/support/log.hpp"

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
  const bool escaped = printable(name) != name;
  std::string word = escaped ? "$'" : "'";
  for (const char letter : name) {
    if (escaped && (letter == '\'' || letter == '\\')) {
      word += '\\';
    }
    word += letter == '\'' && !escaped ? "'\\''" : printable(text(letter));
  }
  return word + "'";
}

/// The default window, by its energy if that names it; failing that, the one with most counts.
WindowChoice likely_window(const Measurement& scan, std::span<const double> counts) {
  if (!scan.has_window()) {
    return {.number = std::ranges::max_element(counts) - counts.begin() + 1};
  }
  const double kev = std::round(scan.energy_kev().value_or(0));
  const std::vector<EnergyWindow>& windows = scan.acquisition().windows;
  const auto has_it = [&](const EnergyWindow& window) { return holds(window, kev); };
  return has_it(windows[scan.window()]) && std::ranges::count_if(windows, has_it) == 1
             ? WindowChoice{.kev = kev}
             : WindowChoice{.number = scan.window() + 1};
}

std::string model_flags(const Measurement& scan) {
  const ScanGeometry& geometry = scan.header.geometry;
  std::string flags = geometry.angles_deg.empty() ? " --arc DEGREES" : "";
  const std::optional<std::string> response = suggest_response(scan);
  if (!response) {
    return flags;
  }
  return text(flags, " ", log::with_flags(*response), scan.energy_kev() ? "" : " --energy KEV",
              geometry.radius_mm.empty() ? " --radius MM" : "", geometry.bin_size_mm ? "" : " --bin-size MM",
              geometry.slice_size_mm ? "" : " --slice-size MM");
}

}  // namespace

std::string starting_command(Measurement scan, std::span<const double> window_counts, bool has_tables) {
  std::string command = "osem recon " + shell_word(scan.file);
  if (scan.acquisition().windows.size() > 1) {
    const WindowChoice window = likely_window(scan, window_counts);
    command += window.kev ? text(" --window ", *window.kev, "keV") : text(" --window ", window.number.value_or(1));
    scan.peak.window = window;
  }
  const std::optional<ScatterMethod> scatter = usual_scatter_method(scan);
  return text(command, has_tables ? "" : model_flags(scan), scatter ? " --scatter " + to_word(*scatter) : "",
              " -o image.nii.gz --preview image.png");
}

}  // namespace osem
