#include "io/formats/formats.hpp"

#include <algorithm>
#include <array>

#include "data/support/words.hpp"
#include "io/dicom/dicom.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/interfile/interfile.hpp"
#include "io/nifti/nifti.hpp"
#include "io/numpy/numpy.hpp"

namespace osem {
namespace {

/// DICOM comes last, because some of its files have no signature.
constexpr std::array input_formats{
    InputFormat{"HDF5", hdf5::is_hdf5, hdf5::read_summary, hdf5::open_scan, hdf5::read_volume},
    InputFormat{"Interfile", interfile::is_interfile, interfile::read_summary, interfile::open_scan,
                interfile::read_volume},
    InputFormat{"NIfTI", nifti::is_nifti, nifti::read_summary, nifti::open_scan, nifti::read_volume},
    InputFormat{"NumPy", numpy::is_numpy, numpy::read_summary, numpy::open_scan, numpy::read_volume},
    InputFormat{"DICOM", dicom::is_dicom, dicom::read_summary, dicom::open_scan, dicom::read_volume},
};

constexpr std::array output_formats{
    OutputFormat{".h5", hdf5::write_volume, hdf5::write_scan, Holds::everything, hdf5::write_tables},
    OutputFormat{".hdf5", hdf5::write_volume, hdf5::write_scan, Holds::everything, hdf5::write_tables},
    OutputFormat{".hdf", hdf5::write_volume, hdf5::write_scan, Holds::everything, hdf5::write_tables},
    OutputFormat{".nii", nifti::write_volume, nifti::write_scan},
    OutputFormat{".nii.gz", nifti::write_volume, nifti::write_scan},
    OutputFormat{".hv", interfile::write_volume, nullptr, {}, nullptr, ".v"},
    OutputFormat{".hs", nullptr, interfile::write_scan, Holds::windows, nullptr, ".s"},
    OutputFormat{".h33", interfile::write_volume, interfile::write_scan, Holds::windows, nullptr, ".i33"},
    OutputFormat{".dcm", dicom::write_volume},
    OutputFormat{".npy", numpy::write_volume, numpy::write_scan},
};

const char* remedy_for_unknown(const FilePath& file) {
  const std::string ending = lower_case(file.extension().string());
  const auto is_one_of = [&](std::initializer_list<const char*> endings) {
    return std::ranges::find(endings, ending) != endings.end();
  };
  if (is_one_of({".i33", ".s", ".v", ".a00", ".ict"})) {
    return "if it is Interfile data, name its header instead";
  }
  if (is_one_of({".gz", ".xz", ".bz2", ".zst", ".zip", ".npz", ".tar"})) {
    return "unpack it first";
  }
  return is_one_of({".hdr", ".img"}) ? "if it is half of an Analyze or NIfTI pair, save the pair as one .nii file"
                                     : "save it as one of those, or convert raw binary arrays with `osem import`";
}

bool writes(const OutputFormat& format, Content content) {
  return content == Content::image  ? format.write_volume != nullptr
         : content == Content::scan ? format.write_scan != nullptr
                                    : format.write_tables != nullptr;
}

}  // namespace

const InputFormat& input_format(const FilePath& file_or_folder) {
  if (std::error_code error; is_directory(file_or_folder, error) && !dicom::find_files(file_or_folder).empty()) {
    return input_formats.back();
  }
  const InputFile file(file_or_folder);
  for (const InputFormat& format : input_formats) {
    if (format.recognises(file)) {
      return format;
    }
  }
  throw InputError("is not an HDF5, DICOM, Interfile, NIfTI or NumPy file: ", remedy_for_unknown(file_or_folder));
}

const OutputFormat& output_format(const FilePath& file, Content content) {
  const std::string name = lower_case(file.filename().string());
  std::string endings;
  for (const OutputFormat& format : output_formats) {
    if (writes(format, content)) {
      if (name.ends_with(format.ending) && name != format.ending) {
        if (format.write_volume == dicom::write_volume) {
          about_file(file, dicom::check_available);
        }
        return format;
      }
      endings += text(endings.empty() ? "" : ", ", format.ending);
    }
  }
  throw InputError(file.string(), ": the ending names no format in which osem writes ",
                   content == Content::image  ? "images"
                   : content == Content::scan ? "scans"
                                              : "tables",
                   ": end it with one of ", endings);
}

}  // namespace osem
