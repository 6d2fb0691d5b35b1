#include "tools/flags/peak_options.hpp"

#include <array>

#include "recon/photopeaks.hpp"
#include "tools/flags/shared_flags.hpp"

namespace osem {
namespace {

struct PeakFlag {
  const char* name;
  bool may_be_shared;
  bool takes_commas;  ///< Between the peaks' values.
};

constexpr std::array peak_flags{PeakFlag{"--window", false, true},
                                PeakFlag{"--sensitivity", false, true},
                                PeakFlag{"--energy", false, true},
                                PeakFlag{"--tables", true, false},
                                PeakFlag{"--psf", true, false},
                                PeakFlag{"--measured-lsf", true, false},
                                PeakFlag{"--mu", false, false},
                                PeakFlag{"--scatter", true, false},
                                PeakFlag{"--scatter-windows", false, false},
                                PeakFlag{"--scatter-factor", true, false}};

/// `set` checks a word, and leaves its value in the options.
void keep_words(Flag& flag, bool takes_commas, std::vector<std::string>& words) {
  flag.many = true;
  flag.is_path = takes_commas ? [](std::string_view /*word*/) { return false; } : flag.is_path;
  flag.set = [&words, takes_commas, set = flag.set](std::string_view word) {
    for (const std::string_view part : takes_commas ? split(word, ',') : std::vector{std::string(word)}) {
      set(part);
      words.emplace_back(part);
    }
    set(words.front());
  };
}

Index count_of(const JobOptions& options, const char* flag) {
  const auto found = options.peak_words.find(flag);
  return found != options.peak_words.end() ? std::ssize(found->second) : 0;
}

void check_counts(const JobOptions& options, Index peaks) {
  if (peaks > most_photopeaks) {
    throw InputError("--window names ", peaks, " photopeaks: give at most ", most_photopeaks);
  }
  for (const PeakFlag& flag : peak_flags) {
    const Index count = count_of(options, flag.name);
    if (count > 1 && peaks == 1) {
      throw InputError(flag.name, " has ", count, " values, but there is one photopeak: give it once");
    }
    if (count > 0 && count != peaks && (count > 1 || !flag.may_be_shared)) {
      throw InputError(flag.name, " has ", count, " value", count > 1 ? "s" : "", " for ", peaks,
                       " photopeaks: give it once for each --window, in the same order");
    }
  }
  if (peaks > 1 && !options.sensitivity) {
    throw InputError("several photopeaks need --sensitivity: give the counts in each window from one source in air, ",
                     "in any unit, such as --sensitivity 9.4,7.1");
  }
  if (peaks == 1 && options.sensitivity) {
    throw InputError("--sensitivity weighs photopeaks against each other, but there is one: leave it out, or give ",
                     "--calibration for Bq/ml");
  }
}

}  // namespace

void allow_several_peaks(Flags& flags, JobOptions& options) {
  for (const PeakFlag& flag : peak_flags) {
    keep_words(flags.find(flag.name), flag.takes_commas, options.peak_words[flag.name]);
  }
}

std::vector<JobOptions> options_of_peaks(const JobOptions& options) {
  const Index count = std::max<Index>(1, count_of(options, "--window"));
  check_counts(options, count);
  std::vector<JobOptions> peaks(count, options);
  for (Index peak = 1; peak < count; ++peak) {
    Flags flags;
    add_model_flags(flags, peaks[peak]);
    for (const auto& [name, words] : options.peak_words) {
      if (words.size() > 1) {
        flags.find(name).set(words[peak]);
      }
    }
  }
  return peaks;
}

std::vector<FilePath> input_files(const JobOptions& options) {
  std::vector<FilePath> files;
  for (const JobOptions& peak : options_of_peaks(options)) {
    std::vector<FilePath> own = input_files(peak.system, {peak.scan, peak.algorithm.initial, peak.algorithm.mask});
    const auto add_if_file = [&](const auto& source) {
      if (const FilePath* file = std::get_if<FilePath>(&source)) {
        own.push_back(*file);
      }
    };
    add_if_file(peak.scatter.source);
    std::ranges::for_each(peak.scatter.windows, add_if_file);
    for (const FilePath& file : own) {
      if (!file.empty() && std::ranges::find(files, file) == files.end()) {
        files.push_back(file);
      }
    }
  }
  return files;
}

}  // namespace osem
