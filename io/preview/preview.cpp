#include "io/preview/preview.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "data/placement.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"
#include "io/output/seal.hpp"
#include "io/preview/canvas.hpp"
#include "io/preview/focus.hpp"
#include "io/preview/font.hpp"
#include "io/preview/plane.hpp"

namespace osem {
namespace {

using preview::Canvas;
using preview::Colour;
using preview::Plane;

constexpr Colour background{24, 24, 28};
constexpr Colour bright_ink{235, 235, 235};
constexpr Colour faint_ink{150, 150, 160};

// In pixels.
constexpr Index margin = 20;
constexpr Index line_height = preview::text_height + 8;
constexpr Index panel_top = margin + line_height;
constexpr Index bar_width = 18;
constexpr Index least_bar_height = 160;
constexpr Index tick_length = 5;

/// Black through purple, red and orange to pale yellow, brighter all the way, for a share from 0 to 1.
Colour heat(double share) {
  constexpr std::array<Colour, 6> stops{
      {{0, 0, 0}, {55, 20, 110}, {150, 35, 110}, {225, 80, 50}, {250, 170, 30}, {255, 255, 210}}};
  const double place = (share > 0 ? std::min(share, 1.0) : 0) * (stops.size() - 1);
  const auto stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  Colour colour{};
  for (std::size_t channel = 0; channel < colour.size(); ++channel) {
    colour[channel] = static_cast<unsigned char>(
        std::lround(std::lerp(stops[stop][channel], stops[stop + 1][channel], place - static_cast<double>(stop))));
  }
  return colour;
}

struct Panel {
  std::string title;
  std::string sides;  ///< What lies to the left and to the right.
  Plane pixels;

  [[nodiscard]] Index width() const {
    return std::max({pixels.width, preview::text_width(title), preview::text_width(sides)});
  }
};

/// The panels share one scale, unless a long stack has to shrink to fit.
std::vector<Panel> make_panels(const Image& image, const PreviewOptions& options, const preview::Focus& focus) {
  const ImageShape& shape = image.shape();
  const double side = shape.slices == 1 ? 512 : 320;
  const double voxel_pixels = side / static_cast<double>(std::max(shape.nx, shape.ny));
  const auto scaled = [](const Plane& plane, double pixels_across, double pixels_down) {
    const auto pixels = [](Index voxels, double each) {
      return std::max<Index>(1, std::lround(static_cast<double>(voxels) * each));
    };
    return preview::resample(plane, pixels(plane.width, pixels_across), pixels(plane.height, pixels_down));
  };
  const std::string right_to_left = "< RIGHT   LEFT >";
  std::vector<Panel> panels{{text("TRANSAXIAL, SLICE ", focus.z), right_to_left,
                             scaled(preview::transaxial(image, focus.z), voxel_pixels, voxel_pixels)}};
  if (shape.slices == 1) {
    return panels;
  }
  const double aspect = options.slice_size_mm / options.voxel_size_mm;
  const double down = std::min(voxel_pixels * aspect, 3 * side / static_cast<double>(shape.slices));
  const double across = down / aspect;
  const auto standing = [&](const Plane& plane) {
    return scaled(options.slices_run_to_feet ? plane : preview::upside_down(plane), across, down);
  };
  panels.push_back({text("CORONAL, Y ", focus.y), right_to_left, standing(preview::coronal(image, focus.y))});
  panels.push_back({text("SAGITTAL, X ", focus.x), "< FRONT   BACK >", standing(preview::sagittal(image, focus.x))});
  panels.push_back({"MAXIMUM INTENSITY", right_to_left, standing(preview::maximum_intensity(image))});
  return panels;
}

void draw_panel(Canvas& canvas, const Panel& panel, Index left, Index row_height, double brightest) {
  const auto centred = [&](Index width) { return left + (panel.width() - width) / 2; };
  const Plane& pixels = panel.pixels;
  const Index top = panel_top + (row_height - pixels.height) / 2;
  parallel_for(pixels.height, [&](Index y) {
    for (Index x = 0; x < pixels.width; ++x) {
      canvas.fill({centred(pixels.width) + x, top + y, 1, 1}, heat(pixels.at(y, x) / brightest));
    }
  });
  preview::draw_text(canvas, centred(preview::text_width(panel.title)), margin, panel.title, bright_ink);
  preview::draw_text(canvas, centred(preview::text_width(panel.sides)),
                     panel_top + row_height + line_height - preview::text_height, panel.sides, faint_ink);
}

struct Tick {
  double share = 0;
  std::string label;
};

/// From three to six round numbers, starting at 0.
std::vector<Tick> make_ticks(double brightest) {
  const double power = std::pow(10.0, std::floor(std::log10(brightest / 2)));
  const double multiple = brightest / 2 / power;
  const double step = power * (multiple >= 5 ? 5 : (multiple >= 2 ? 2 : 1));
  std::vector<Tick> ticks;
  for (int tick = 0; tick * step <= brightest; ++tick) {
    ticks.push_back({tick * step / brightest, fmt::format("{:.5G}", tick * step)});
  }
  return ticks;
}

constexpr Index label_offset = bar_width + 2 * tick_length;

Index colour_bar_width(const std::vector<Tick>& ticks) {
  Index label_width = 0;
  for (const Tick& tick : ticks) {
    label_width = std::max(label_width, preview::text_width(tick.label));
  }
  return label_offset + label_width;
}

void draw_colour_bar(Canvas& canvas, const std::vector<Tick>& ticks, Index left, Index height) {
  const Index bottom = panel_top + height - 1;
  const auto steps = static_cast<double>(height - 1);
  for (Index step = 0; step < height; ++step) {
    canvas.fill({left, bottom - step, bar_width, 1}, heat(static_cast<double>(step) / steps));
  }
  for (const Tick& tick : ticks) {
    const Index y = bottom - std::lround(tick.share * steps);
    canvas.fill({left + bar_width, y, tick_length, 1}, bright_ink);
    preview::draw_text(canvas, left + label_offset, y - preview::text_height / 2, tick.label, bright_ink);
  }
}

}  // namespace

std::vector<unsigned char> preview_png(const Image& image, const PreviewOptions& options) {
  if (!(options.voxel_size_mm > 0 && options.slice_size_mm > 0 &&
        std::isnormal(options.slice_size_mm / options.voxel_size_mm))) {
    throw InputError("cannot draw voxels of ", options.voxel_size_mm, " mm in slices of ", options.slice_size_mm,
                     " mm: both sizes must be positive");
  }
  const preview::Focus focus = preview::find_focus(image);
  const std::vector<Panel> panels = make_panels(image, options, focus);
  const std::vector<Tick> ticks = make_ticks(focus.brightest);

  Index width = margin + colour_bar_width(ticks) + margin;
  Index row_height = least_bar_height;
  for (const Panel& panel : panels) {
    width += panel.width() + margin;
    row_height = std::max(row_height, panel.pixels.height);
  }
  Canvas canvas(width, panel_top + row_height + line_height + margin, background);
  Index left = margin;
  for (const Panel& panel : panels) {
    draw_panel(canvas, panel, left, row_height, focus.brightest);
    left += panel.width() + margin;
  }
  draw_colour_bar(canvas, ticks, left, row_height);
  return canvas.png();
}

std::string sealed_preview(const Volume& volume, const Attributes& settings) {
  const Placement placement = volume.placement.value_or(centred_placement(volume.image.shape(), VoxelSpacing{}));
  const auto [x, y, z] = voxel_sizes_mm(placement);
  return sealed_png(preview_png(volume.image, {std::min(x, y), z, placement.steps_mm[2][2] < 0}),
                    seal_label(find_text(settings, "fingerprint"), false));
}

}  // namespace osem
