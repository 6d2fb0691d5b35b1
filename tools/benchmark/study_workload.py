"""study: a clinic's Lu-177 examination as DICOM. Two beds of 6 windows and 60 views, and a CT of 302 slices."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pydicom
from pydicom.uid import generate_uid
from scipy.ndimage import gaussian_filter
from workloads import Array, read, run_osem

SIDE, VIEWS, VOXEL_MM, RADIUS_MM = 128, 60, 4.42, 254.0
ACTIVE_ROWS = slice(20, 108)
BED_STEP = 75
SLICES = SIDE + BED_STEP
CT_SHAPE, CT_MM = (302, 512, 512), (2.5, 0.9766, 0.9766)
PEAK_COUNTS = 1.4e6
# Each window's limits in keV, and its unscattered and scattered counts against the 208 keV peak's unscattered ones.
WINDOWS = [
    (101.7, 124.3, 0.9, 1.4),
    (187.2, 228.8, 1, 0.45),
    (229.6, 251.2, 0, 0.04),
    (166.9, 186.3, 0, 0.4),
    (124.3, 134.7, 0, 0.5),
    (91.2, 100.8, 0, 0.8),
]
EXAM = {
    "PatientID": "benchmark",
    "StudyInstanceUID": generate_uid(entropy_srcs=["study"]),
    "FrameOfReferenceUID": generate_uid(entropy_srcs=["frame"]),
}


def item(**tags: Any) -> pydicom.Dataset:
    dataset = pydicom.Dataset()
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    return dataset


def write(path: Path, pixels: Array, **tags: Any) -> None:
    dataset = item(**EXAM, **tags)
    dataset.set_pixel_data(pixels.astype(np.uint16), "MONOCHROME2", 16)
    dataset.save_as(path, enforce_file_format=True)


def write_ct(folder: Path, body: Array) -> None:
    folder.mkdir(exist_ok=True)
    places_mm = [(np.arange(count) - (count - 1) / 2) * mm for count, mm in zip(CT_SHAPE, CT_MM, strict=True)]
    z, y, x = (
        np.rint(mm / VOXEL_MM + (count - 1) / 2).astype(int) for mm, count in zip(places_mm, body.shape, strict=True)
    )
    series, random = generate_uid(), np.random.default_rng(1)
    for index, source in enumerate(z):
        write(
            folder / f"{index}.dcm",
            24 + body[source][np.ix_(y, x)] * random.normal(1020, 15, CT_SHAPE[1:]),
            SOPClassUID=pydicom.uid.CTImageStorage,
            Modality="CT",
            ImageType=["ORIGINAL", "PRIMARY", "AXIAL"],
            SeriesInstanceUID=series,
            KVP=120,
            RescaleSlope=1,
            RescaleIntercept=-1024,
            PixelSpacing=list(CT_MM[1:]),
            ImageOrientationPatient=[1, 0, 0, 0, 1, 0],
            ImagePositionPatient=[round(mm, 4) for mm in (places_mm[2][0], places_mm[1][0], -places_mm[0][index])],
        )


def write_bed(path: Path, primary: Array, first_row: int) -> None:
    scatter = gaussian_filter(primary, (4, 0, 4))
    means = np.stack([own * primary + scattered * scatter for *_, own, scattered in WINDOWS])[:, first_row:][:, :SIDE]
    counts = np.zeros_like(means)
    counts[:, ACTIVE_ROWS] = np.random.default_rng(first_row).poisson(means[:, ACTIVE_ROWS])
    windows, views = (np.indices((len(WINDOWS), VIEWS)).reshape(2, -1) + 1).tolist()
    corner_mm = -(SIDE - 1) / 2 * VOXEL_MM
    position_mm = [round(mm, 4) for mm in (-corner_mm, 0, ((SLICES - 1) / 2 - first_row) * VOXEL_MM)]
    write(
        path,
        counts.transpose(0, 2, 1, 3).reshape(-1, SIDE, SIDE),
        SOPClassUID=pydicom.uid.NuclearMedicineImageStorage,
        Modality="NM",
        ImageType=["ORIGINAL", "PRIMARY", "TOMO", "EMISSION"],
        PixelSpacing=[VOXEL_MM, VOXEL_MM],
        NumberOfEnergyWindows=len(WINDOWS),
        EnergyWindowVector=windows,
        AngularViewVector=views,
        EnergyWindowInformationSequence=[
            item(EnergyWindowRangeSequence=[item(EnergyWindowLowerLimit=low, EnergyWindowUpperLimit=high)])
            for low, high, *_ in WINDOWS
        ],
        RotationInformationSequence=[
            item(
                StartAngle=0,
                AngularStep=360 / VIEWS,
                RotationDirection="CC",
                NumberOfFramesInRotation=VIEWS,
                ActualFrameDuration=25000,
                RadialPosition=RADIUS_MM,
            )
        ],
        DetectorInformationSequence=[
            item(CollimatorType="PARA", ImageOrientationPatient=[-1, 0, 0, 0, 0, -1], ImagePositionPatient=position_mm)
        ],
    )


def make(osem: Path, folder: Path) -> list[object]:
    """Returns the arguments of `osem recon`."""
    beds = [folder / "bed1.dcm", folder / "bed2.dcm"]
    if not beds[-1].exists():
        phantom, mu, scan = (folder / f"{name}.h5" for name in ("phantom", "mu", "scan"))
        run_osem(osem, "phantom", "--size", 96, "--slices", SLICES, "-o", phantom, "--force")
        activity = np.pad(read(phantom, "image"), ((0, 0), (16, 16), (16, 16)))
        for path, values in ((phantom, activity), (mu, 0.135 * (activity > 0))):
            with h5py.File(path, "w") as file:
                file["image"] = values.astype(np.float32)
        with h5py.File(scan, "w") as file:
            file.create_dataset("projections", (SLICES, VIEWS, SIDE), np.float32)
        geometry = ["--arc", 360, "--radius", RADIUS_MM, "--bin-size", VOXEL_MM, "--slice-size", VOXEL_MM]
        physics = ["--collimator", "ge-megp", "--energy", 208, "--mu", mu]
        run_osem(osem, "project", phantom, "--like", scan, *geometry, *physics, "-o", folder / "primary.h5", "--force")
        primary = read(folder / "primary.h5", "projections")
        write_ct(folder / "ct", activity > 0)
        for index, bed in enumerate(beds):
            write_bed(bed, primary * (PEAK_COUNTS / primary[ACTIVE_ROWS].sum()), index * BED_STEP)
    model = ["--ct", folder / "ct", "--window", "208keV", "--collimator", "ge-megp", "--scatter", "tew"]
    return [*beds, *model, "--calibration", 6.2, "--iterations", 4, "--subsets", 10]
