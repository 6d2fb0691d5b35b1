#include "data/physics/phantom.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/image_output.hpp"
#include "tools/output/provenance.hpp"

namespace osem {
namespace {

constexpr Index usual_side = 64;

struct PhantomOptions {
  std::vector<GivenFlag> given;
  OutputOptions output;
  GridSize size{usual_side, usual_side};
  Index slices = usual_side / 2;
  std::optional<double> voxel_size_mm;
};

void declare_phantom(Flags& flags, PhantomOptions& options) {
  flags.record_in(options.given);
  add_image_output_flags(flags, options.output, true);
  flags.add("--size", "N|NXxNY", options.size, parse_size, "Voxels in a slice (default: 64)");
  flags.add("--slices", "N", options.slices, parse_count, "How many slices (default: 32)");
  flags.add("--voxel-size", "MM", options.voxel_size_mm, parse_positive,
            "Side of a voxel (default: that of the scanner)");
}

Exit run_phantom(const PhantomOptions& options) {
  const ImageOutput output(options.output.image, options.output.preview, {.replace = options.output.force});
  const PatientGrid grid{{options.slices, options.size.ny, options.size.nx},
                         {options.voxel_size_mm, options.voxel_size_mm}};
  output.write(make_phantom(grid.shape), grid, Units::counts, {},
               merged(provenance("phantom", options.given, {}), {{"size", to_word(options.size)}}));
  return Exit::success;
}

}  // namespace

Command phantom_command() {
  return make_command({.name = "phantom",
                       .summary = "Make a known image: a torso with a heart",
                       .example = "osem phantom --size 128 --slices 64 -o torso.h5 --preview torso.png"},
                      declare_phantom, run_phantom);
}

}  // namespace osem
