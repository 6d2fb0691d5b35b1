"""A SPECT workload in OMEGA, on the GPU through CuPy. Its built-in algorithms would need ArrayFire, so OS-EM is written
here on its projector, as in its own examples."""

import contextlib
import importlib.metadata
import sys
import time
from types import ModuleType
from typing import Any

import cupy
import numpy as np
import spect_workload as spect
from omegatomo.projector.proj import projectorClass
from result import Result
from workloads import Array, read

MM_PER_CM = 10
FWHM_PER_SIGMA = np.sqrt(8 * np.log(2))
# It traces a ray from each bin, and weighs the voxels around it. It attenuates by all of a voxel where osem takes half,
# which alone makes its image 3.4 % brighter. A mirrored or shifted image is far past this.
TOLERANCE = 0.1


def make_projector(scan: Array, mu: Array) -> Any:
    """Its angles run from x to y, its bins the other way to osem's; volumes are [x, y, z], scans [bin, row, view]."""
    size_mm = spect.WIDTH_MM / len(mu)
    model = projectorClass()
    model.SPECT = model.useCUDA = model.useCuPy = True
    model.verbose = 0
    model.Nz, model.Ny, model.Nx = mu.shape
    model.FOVa_x = model.FOVa_y = model.axial_fov = spect.WIDTH_MM
    model.SinM = np.asfortranarray(scan[:, :, ::-1].transpose(2, 0, 1))
    model.nRowsD, model.nColsD, model.nProjections = model.SinM.shape
    model.dPitchX = model.dPitchY = size_mm
    model.angles = 90 - spect.ANGLES_DEG
    model.radiusPerProj = np.full(len(spect.ANGLES_DEG), spect.RADIUS_MM)
    model.colL = size_mm  # Any length: it only gives the rays their direction.
    model.projector_type = 2  # Orthogonal distances: of its two ray tracers, the one with a Gaussian response.
    model.coneOfResponseStdCoeffA = FWHM_PER_SIGMA * spect.SLOPE
    model.coneOfResponseStdCoeffB = FWHM_PER_SIGMA * spect.SIGMA0_MM
    # It samples the response at a bin's middle, where osem integrates over the bin.
    model.coneOfResponseStdCoeffC = FWHM_PER_SIGMA * size_mm / np.sqrt(12)
    model.subsets, model.subsetType = spect.SUBSETS, 8  # Interleaved views.
    model.attenuation_correction = True
    model.addProjector()
    # Given any sooner, the map would go through scikit-image, to be turned by 0 degrees.
    model.vaimennus = np.asfortranarray(mu.T / MM_PER_CM)
    # It imports ArrayFire, whose libraries are not on PyPI, even where it makes no use of it.
    sys.modules.setdefault("arrayfire", ModuleType("arrayfire"))
    model.initProj()
    return model


def reconstruct(model: Any, iterations: int) -> Array:
    counts = cupy.split(cupy.asarray(model.SinM.ravel("F")), spect.SUBSETS)
    seen = [model.backwardProject(cupy.ones_like(own), subset) for subset, own in enumerate(counts)]
    image = cupy.ones_like(seen[0])
    for _ in range(iterations):
        for subset, own in enumerate(counts):
            ratios = own / cupy.maximum(model.forwardProject(image, subset), model.epps)
            image *= model.backwardProject(ratios, subset) / cupy.maximum(seen[subset], model.epps)
    # Its weights are for a square millimetre of the detector.
    return np.asarray(cupy.asnumpy(image) / np.float32(model.dPitchX * model.dPitchY))


def run(files: spect.SpectFiles) -> Result:
    """Host memory to host memory, like osem's scan_ms, but for the map, which goes up as the kernels are made."""
    with contextlib.redirect_stdout(sys.stderr):
        model = make_projector(read(files.scan, "projections"), read(files.mu, "image"))
        reconstruct(model, iterations=1)
        start = time.perf_counter()
        image = reconstruct(model, spect.ITERATIONS)
        elapsed_ms = 1e3 * (time.perf_counter() - start)
    program = f"OMEGA {importlib.metadata.version('omegatomo')}"
    return Result(program, "cuda, projector type 2", elapsed_ms, image.reshape(1, -1), tolerance=TOLERANCE)
