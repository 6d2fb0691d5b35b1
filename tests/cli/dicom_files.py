"""DICOM files made with pydicom, and what osem makes of them."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from support import Array, attributes, osem

pydicom = pytest.importorskip("pydicom")

FRAME = "1.2.826.0.1.3680043.8.498.1"
STUDY = "1.2.826.0.1.3680043.8.498.2"
RECON = "recon scan.dcm --threads 1 --force --active-rows all --iterations 1 --subsets 1"
SOP_CLASSES = {
    "NM": "1.2.840.10008.5.1.4.1.1.20",
    "CT": "1.2.840.10008.5.1.4.1.1.2",
    "PT": "1.2.840.10008.5.1.4.1.1.128",
}


def tool(name: str, *arguments: object) -> str:
    """The output of another program; the test is skipped without it."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    result = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stderr
    return result.stdout + result.stderr


def decimals(values: Any) -> list[float]:
    return [round(float(value), 6) for value in values]


def item(**tags: Any) -> Any:
    dataset = pydicom.Dataset()
    dataset.update(tags)
    return dataset


def image_file(modality: str, pixels: Array, **tags: Any) -> Any:
    dataset = item(
        SOPClassUID=SOP_CLASSES[modality],
        SOPInstanceUID=pydicom.uid.generate_uid(),
        Modality=modality,
        StudyInstanceUID=STUDY,
        FrameOfReferenceUID=FRAME,
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        Rows=pixels.shape[-2],
        Columns=pixels.shape[-1],
        BitsAllocated=8 * pixels.itemsize,
        BitsStored=8 * pixels.itemsize,
        HighBit=8 * pixels.itemsize - 1,
        PixelRepresentation=int(pixels.dtype.kind == "i"),
        PixelData=pixels.tobytes(),
    )
    if pixels.ndim == 3:
        dataset.NumberOfFrames = len(pixels)
    dataset.update(tags)
    return dataset


def write(dataset: Any, path: str | Path = "scan.dcm", syntax: str = "1.2.840.10008.1.2.1") -> None:
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path, enforce_file_format=True)


def orientation(angle_deg: float, columns: int = 1, rows: int = 1) -> list[float]:
    angle = np.radians(angle_deg)
    return decimals([-columns * np.cos(angle), columns * np.sin(angle), 0, 0, 0, -rows])


def window(name: str, lower: float, upper: float) -> Any:
    energies = item(EnergyWindowLowerLimit=lower, EnergyWindowUpperLimit=upper)
    return item(EnergyWindowName=name, EnergyWindowRangeSequence=[energies])


def code(value: str, meaning: str, scheme: str = "SCT", **more: Any) -> Any:
    return item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning, **more)


def rotation(views: int, step: float, start: float = 0, **more: Any) -> Any:
    return item(
        StartAngle=start,
        AngularStep=abs(step),
        RotationDirection="CC" if step > 0 else "CW",
        ScanArc=abs(step) * views,
        NumberOfFramesInRotation=views,
        ActualFrameDuration=20000,
        **more,
    )


def tomo(counts: Array, step: float, starts: tuple[float, ...] = (0,), spacing: tuple[float, float] = (4, 4)) -> Any:
    """Counts are [windows, heads, rotations, time slots, views, rows, bins]; the frames are stored shuffled.

    The axis of rotation is at x = y = 0, and row 0 at z = 100.
    """
    windows, heads, rotations, slots, views, rows, bins = counts.shape
    order = np.random.default_rng(3).permutation(counts.size // (rows * bins))
    vectors = (np.indices(counts.shape[:5]).reshape(5, -1)[:, order] + 1).tolist()
    corner = -(bins - 1) / 2 * spacing[1]
    dataset = image_file(
        "NM",
        counts.reshape(-1, rows, bins)[order],
        ImageType=["ORIGINAL", "PRIMARY", "GATED TOMO" if slots > 1 else "TOMO", "EMISSION"],
        PixelSpacing=list(spacing),
        NumberOfEnergyWindows=windows,
        NumberOfDetectors=heads,
        NumberOfRotations=rotations,
        EnergyWindowVector=vectors[0],
        DetectorVector=vectors[1],
        RotationVector=vectors[2],
        AngularViewVector=vectors[4],
        EnergyWindowInformationSequence=[window("EM", 126, 154), window("EM", 187, 229)][:windows],
        RotationInformationSequence=[rotation(views, step, starts[0], RadialPosition=200) for _ in range(rotations)],
        DetectorInformationSequence=[
            item(
                CollimatorType="PARA",
                StartAngle=start,
                ImageOrientationPatient=orientation(start),
                ImagePositionPatient=[corner, corner, 100],
            )
            for start in starts
        ],
    )
    if slots > 1:
        dataset.update({"NumberOfTimeSlots": slots, "TimeSlotVector": vectors[3]})
    return dataset


def random_counts(*shape: int) -> Array:
    return np.random.default_rng(4).integers(1, 3000, shape).astype(np.uint16)


def sinograms(counts: Array, window: int = 0, slot: int = 0) -> Array:
    """As osem orders them: [rows, views, bins]."""
    return counts[window, :, :, slot].reshape(-1, *counts.shape[-2:]).transpose(1, 0, 2)


def write_series(folder: str, values: Array, origin: Any, steps: Any, modality: str = "CT", **tags: Any) -> list[Path]:
    """One file a slice, with names and numbers that say nothing of the order. `steps` are along x, y and z."""
    Path(folder).mkdir(exist_ok=True, parents=True)
    steps = np.asarray(steps, float)
    sizes = np.linalg.norm(steps, axis=1)
    series = pydicom.uid.generate_uid()
    paths = []
    for index, number in enumerate(np.random.default_rng(5).permutation(len(values))):
        dataset = image_file(
            modality,
            (values[index] + 1024).astype(np.uint16),
            ImageType=["ORIGINAL", "PRIMARY", "AXIAL"],
            SeriesInstanceUID=series,
            InstanceNumber=int(number),
            RescaleSlope=1,
            RescaleIntercept=-1024,
            PixelSpacing=decimals([sizes[1], sizes[0]]),
            ImageOrientationPatient=decimals((steps[:2] / sizes[:2, None]).ravel()),
            ImagePositionPatient=decimals(origin + index * steps[2]),
        )
        dataset.update(tags)
        paths.append(Path(folder, f"{series[-6:]}_{number}"))
        write(dataset, paths[-1])
    return paths


def convert(source: object, output: str = "out.h5", flags: str = "") -> str:
    """Returns the log."""
    return osem(f"convert --force -o {output} {flags}", source).stderr


def small_scan(starts: tuple[float, ...] = (0,), **more: Any) -> Any:
    """Each head has 8 views of 6 rows and 8 bins, of 4 mm."""
    scan = tomo(random_counts(1, len(starts), 1, 1, 8, 6, 8), 45 / len(starts), starts)
    scan.update(more)
    return scan


def converted(scan: Any, flags: str = "") -> tuple[dict[str, Any], str]:
    """The attributes of its copy in out.h5, and the log."""
    write(scan)
    log = convert("scan.dcm", flags=flags)
    return attributes("out.h5"), log


def assert_valid(path: str) -> None:
    report = tool("dciodvfy", path)
    assert "NMImage" in report and "Error" not in report, report
