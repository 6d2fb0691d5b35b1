"""A SPECT workload in PyTomography, on the GPU if PyTorch finds one."""

import time

import numpy as np
import pytomography
import spect_workload as spect
import torch
from pytomography.algorithms import OSEM
from pytomography.likelihoods import PoissonLogLikelihood
from pytomography.metadata.SPECT import SPECTObjectMeta, SPECTProjMeta, SPECTPSFMeta
from pytomography.projectors.SPECT import SPECTSystemMatrix
from pytomography.transforms.SPECT import SPECTAttenuationTransform, SPECTPSFTransform
from result import Result
from workloads import Array, read

MM_PER_CM = 10
# It rotates and interpolates the image instead of using osem's matrix. A mirrored or shifted image is far past this.
TOLERANCE = 0.05


def reconstruct(scan: Array, mu: Array, iterations: int) -> Array:
    """Its lengths are in cm, its angles half a turn from DICOM's, its volumes [x, y, z], its scans [view, bin, row]."""
    size_cm = spect.WIDTH_MM / len(mu) / MM_PER_CM
    radii_cm = np.full(len(spect.ANGLES_DEG), spect.RADIUS_MM / MM_PER_CM)
    matrix = SPECTSystemMatrix(
        obj2obj_transforms=[
            SPECTAttenuationTransform(torch.tensor(mu.T.copy(), device=pytomography.device)),
            SPECTPSFTransform(SPECTPSFMeta((spect.SLOPE, spect.SIGMA0_MM / MM_PER_CM))),
        ],
        proj2proj_transforms=[],
        object_meta=SPECTObjectMeta([size_cm] * 3, mu.T.shape),
        proj_meta=SPECTProjMeta(mu.shape[:2], [size_cm] * 2, (spect.ANGLES_DEG + 180) % 360, radii_cm),
    )
    counts = torch.tensor(scan.transpose(1, 2, 0).copy(), device=pytomography.device)
    image = OSEM(PoissonLogLikelihood(matrix, counts))(n_iters=iterations, n_subsets=spect.SUBSETS)
    return np.asarray(image.cpu()).T


def run(files: spect.SpectFiles) -> Result:
    """Host memory to host memory, like osem's scan_ms."""
    scan, mu = read(files.scan, "projections"), read(files.mu, "image")
    if torch.cuda.is_available():
        reconstruct(scan, mu, iterations=1)
    start = time.perf_counter()
    image = reconstruct(scan, mu, spect.ITERATIONS)
    elapsed_ms = 1e3 * (time.perf_counter() - start)
    program = f"PyTomography {pytomography.__version__}"
    return Result(program, str(pytomography.device), elapsed_ms, image.reshape(1, -1), tolerance=TOLERANCE)
