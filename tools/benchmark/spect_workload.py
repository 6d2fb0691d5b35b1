"""spect128: a torso of 128^3 voxels, with attenuation and a three-dimensional response. spect256 halves
the size of its bins, rows and voxels."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from workloads import Array, read, run_osem

SIDES = {"spect128": 128, "spect256": 256}
WIDTH_MM = 128 * 4.42
RADIUS_MM = 250.0
ANGLES_DEG = np.linspace(0, 360, 120, endpoint=False)
SIGMA0_MM, SLOPE = 1.466, 0.0163
TISSUE_MU_PER_CM = 0.15
COUNTS = 10e6
ITERATIONS = 4
SUBSETS = 8


@dataclass(frozen=True)
class SpectFiles:
    scan: Path
    mu: Path

    @property
    def system(self) -> list[object]:
        return ["--psf", f"{SIGMA0_MM},{SLOPE}", "--mu", self.mu]

    @property
    def job(self) -> list[object]:
        return [self.scan, *self.system, "--iterations", ITERATIONS, "--subsets", SUBSETS]


def write_image(path: Path, values: Array) -> None:
    with h5py.File(path, "w") as file:
        file["image"] = values.astype(np.float32)
        file.attrs.update(voxel_size_mm=WIDTH_MM / len(values), slice_size_mm=WIDTH_MM / len(values))


def make(osem: Path, folder: Path, side: int = 128) -> SpectFiles:
    files = SpectFiles(folder / "scan.h5", folder / "mu.h5")
    if files.scan.exists():
        return files
    phantom, geometry = folder / "phantom.h5", folder / "geometry.h5"
    with h5py.File(geometry, "w") as file:
        file.create_dataset("projections", (side, len(ANGLES_DEG), side), np.float32)
        file.update(angles_deg=ANGLES_DEG, radius_mm=np.full(len(ANGLES_DEG), RADIUS_MM))
        file.attrs.update(bin_size_mm=WIDTH_MM / side, slice_size_mm=WIDTH_MM / side)

    run_osem(osem, "phantom", "--size", side * 3 // 4, "--slices", side, "-o", phantom, "--force")
    air = side // 8
    activity = np.pad(read(phantom, "image"), ((0, 0), (air, air), (air, air)))
    write_image(files.mu, TISSUE_MU_PER_CM * (activity > 0))

    def project(scale: float, output: Path, *flags: object) -> float:
        write_image(phantom, scale * activity)
        run_osem(osem, "project", phantom, "--like", geometry, *files.system, *flags, "-o", output, "--force")
        return float(read(output, "projections").sum(dtype=np.float64))

    project(COUNTS / project(1, folder / "unscaled.h5"), files.scan, "--noise", 1)
    return files
