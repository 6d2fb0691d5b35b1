"""DICOM volumes: series and multi-frame files in, RECON TOMO out."""

import resource
import shutil
import signal
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from dicom_files import (
    FRAME,
    STUDY,
    assert_valid,
    convert,
    image_file,
    item,
    pydicom,
    random_counts,
    tomo,
    tool,
    write,
    write_series,
)
from support import Array, attributes, load, osem, refusal, save

# The grid of scan.dcm, which is 6 slices of 8 x 8 voxels.
ORIGIN = np.array([-14, -14, 100])
STEPS = np.diag([4, 4, -4])
HOUNSFIELD = np.random.default_rng(6).integers(-900, 1500, (6, 8, 8))
RECON = "recon scan.dcm --threads 1 --force --active-rows all --iterations 1 --accept ct-units,mu-units,coverage"


def to_mu(hounsfield: Array) -> Array:
    """At 140 keV, from 120 kVp."""
    return np.asarray(np.maximum(0, 0.1538261 + hounsfield * np.where(hounsfield < 0, 1.538261e-4, 1.033361e-4)))


def write_scan(**more: Any) -> None:
    scan = tomo(random_counts(1, 1, 1, 1, 8, 6, 8), 45)
    scan.update(more)
    write(scan)


def assert_attenuates_as(flags: str, mu: Array, tolerance: float = 1e-5) -> str:
    """Returns the log."""
    write_scan()
    save("mu.h5", {"image": mu})
    osem(f"{RECON} --mu mu.h5 -o expected.h5")
    log = osem(f"{RECON} {flags} -o image.h5").stderr
    assert np.allclose(load("image.h5"), load("expected.h5"), rtol=tolerance)
    return log


def recon_tomo(stored: Array, first_z: float, spacing: float, **more: Any) -> Any:
    order = [2, 0, 5, 1, 4, 3]
    detector = item(ImagePositionPatient=[-14, -14, first_z], ImageOrientationPatient=[1, 0, 0, 0, 1, 0])
    return image_file(
        "NM",
        stored[order].astype(np.uint16),
        ImageType=["DERIVED", "PRIMARY", "RECON TOMO", "EMISSION"],
        SliceVector=[index + 1 for index in order],
        PixelSpacing=[4, 4],
        SpacingBetweenSlices=spacing,
        DetectorInformationSequence=[detector],
        **more,
    )


def true_values(path: str) -> Array:
    """Head first, as osem has them."""
    image = pydicom.dcmread(path)
    return np.asarray(image.pixel_array[::-1] * float(image.RescaleSlope) + float(image.RescaleIntercept))


@pytest.mark.parametrize("layout", ["head first", "feet first", "prone", "coronal"])
def test_a_ct_series_is_placed_by_its_coordinates_however_it_is_stored(layout: str) -> None:
    values, origin, steps = {
        "head first": (HOUNSFIELD, ORIGIN, STEPS),
        "feet first": (HOUNSFIELD[::-1], [-14, -14, 80], np.diag([4, 4, 4])),
        "prone": (HOUNSFIELD[:, ::-1, ::-1], [14, 14, 100], np.diag([-4, -4, -4])),
        "coronal": (HOUNSFIELD.transpose(1, 0, 2), ORIGIN, STEPS[[0, 2, 1]]),
    }[layout]
    write_series("ct", values, origin, steps)
    assert "[position]" not in assert_attenuates_as("--ct ct", to_mu(HOUNSFIELD))


@pytest.mark.parametrize("spacing", [-4, 4])
def test_the_sign_of_an_nm_volume_s_spacing_is_followed(spacing: int) -> None:
    stored = HOUNSFIELD + 1000
    write(recon_tomo(stored[:: -spacing // 4], 90 - 2.5 * spacing, spacing, RescaleSlope=1e-4), "mu.dcm")
    assert_attenuates_as("--mu mu.dcm", stored * 1e-4)


def test_siemens_private_scale_gives_true_values() -> None:
    volume = recon_tomo(HOUNSFIELD + 1000, 100, -4)
    volume.add_new(0x00330010, "LO", "SIEMENS MED NM")
    volume.add_new(0x00331038, "FL", 10000)
    write(volume, "mu.dcm", syntax="1.2.840.10008.1.2")
    assert_attenuates_as("--mu mu.dcm", (HOUNSFIELD + 1000) * 1e-4)


def test_an_enhanced_ct_is_placed_and_scaled_frame_by_frame() -> None:
    order = [3, 1, 0, 5, 2, 4]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[item(PixelSpacing=[4, 4])],
    )
    frames = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=[-14, -14, 100 - 4 * z])],
            PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-z, RescaleType="HU")],
        )
        for z in order
    ]
    stored = np.array([HOUNSFIELD[z] + z for z in order], np.int16)
    write(
        image_file("CT", stored, SharedFunctionalGroupsSequence=[shared], PerFrameFunctionalGroupsSequence=frames),
        "ct.dcm",
    )
    assert_attenuates_as("--ct ct.dcm", to_mu(HOUNSFIELD))


def test_a_sharp_edge_in_a_finer_shifted_ct_is_averaged_in_place() -> None:
    # Voxels of 1 mm, moved by 1.5 of them: the edge is at x = 1.5, within the image's voxel from 0 to 4.
    fine = np.broadcast_to(np.where(np.arange(48) < 24, -1024, 1500), (16, 40, 48))
    write_series("ct", fine, [-22, -19.5, 75], np.diag([1, 1, 2]))
    bone_share = np.array([0, 0, 0, 0, 2.5 / 4, 1, 1, 1])
    assert_attenuates_as("--ct ct", np.broadcast_to(bone_share * to_mu(np.array(1500)), (6, 8, 8)))


def test_a_tilted_gantry_is_followed() -> None:
    def ramp(y: Array, z: Array) -> Array:
        return np.asarray(700 + 12 * y + 9 * (z - 90))

    cos, sin = np.cos(np.radians(20)), np.sin(np.radians(20))
    z, y, _ = np.indices((24, 24, 24))
    values = np.round(ramp(-22 + 2 * cos * y, 74 + 2 * z - 2 * sin * y))
    write_series("ct", values, [-23, -22, 74], [[2, 0, 0], [0, 2 * cos, -2 * sin], [0, 0, 2]])
    z, y, _ = np.indices((6, 8, 8))
    assert_attenuates_as("--ct ct", to_mu(ramp(-14 + 4 * y, 100 - 4 * z)), tolerance=3e-4)


def test_a_pet_series_has_a_scale_for_each_slice() -> None:
    paths = write_series("pet", np.zeros((3, 4, 4)), ORIGIN, np.diag([4, 4, 4]), "PT", Units="BQML")
    for index, path in enumerate(paths):
        dataset = pydicom.dcmread(path)
        dataset.update({"RescaleSlope": index + 1, "RescaleIntercept": 0})
        write(dataset, path)
    convert("pet")
    assert list(load("out.h5")[:, 0, 0]) == [1024, 2048, 3072]
    assert attributes("out.h5")["units"] == "Bq/ml"
    assert "already reconstructed PET" in refusal("recon pet -o image.h5")


def test_other_files_beside_a_series_are_ignored() -> None:
    paths = write_series("export/ct", HOUNSFIELD, ORIGIN, STEPS)
    write_series("export/ct", HOUNSFIELD[:1], ORIGIN, STEPS[[0, 2, 1]], ImageType="ORIGINAL\\PRIMARY\\LOCALIZER")
    write(image_file("CT", np.zeros((4, 4), np.uint8), ImageType="DERIVED\\SECONDARY"), "export/ct/dose")
    write(tomo(random_counts(1, 1, 1, 1, 2, 2, 2), 90), "export/ct/projections.dcm")
    shutil.copy(paths[0], "export/ct/copy")
    Path("export/ct/notes.txt").write_text("notes " * 100)
    Path("export/ct/empty").touch()
    assert_attenuates_as("--ct export", to_mu(HOUNSFIELD))


def test_several_series_in_a_folder_are_named() -> None:
    write_series("ct", HOUNSFIELD, ORIGIN, STEPS, SeriesDescription="Soft")
    write_series("ct", HOUNSFIELD[:4], ORIGIN, STEPS, SeriesDescription="Lung")
    error = refusal("convert ct -o out.h5")
    assert "2 series" in error and "'Soft' in 6 files" in error and "'Lung' in 4 files" in error


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("cut", "cut short"),
        ({"ImagePositionPatient": [-9, -14, 92]}, "5 mm aside"),
        ({"PixelSpacing": [3, 3]}, "pixel size differs"),
        ({"Rows": 4, "Columns": 16}, "other slices are"),
    ],
)
def test_a_series_that_is_not_one_stack_is_refused(change: Any, words: str) -> None:
    path = write_series("ct", HOUNSFIELD, ORIGIN, STEPS)[2]
    if change == "cut":
        path.write_bytes(path.read_bytes()[:-20])
    else:
        dataset = pydicom.dcmread(path)
        dataset.update(change)
        write(dataset, path)
    assert words in refusal("convert ct -o out.h5")


def write_ramp(places_mm: list[float], modality: str = "CT", **more: Any) -> None:
    """The value is 10 z."""
    values = np.broadcast_to(10 * np.array(places_mm)[:, None, None], (len(places_mm), 4, 4))
    for path, z in zip(write_series("ct", values, ORIGIN, STEPS, modality, **more), places_mm, strict=True):
        dataset = pydicom.dcmread(path)
        dataset.ImagePositionPatient[2] = z
        write(dataset, path)


@pytest.mark.parametrize(
    ("places_mm", "step_mm"),
    [([0, 2.5, 5, 7.5, 12.5, 17.5, 22.5], 2.5), ([0, 3, 6, 6, 9, 12], 3), ([0, 2, 4, 10, 12, 12], 2)],
)
def test_a_ct_s_uneven_or_repeated_slices_are_resampled_in_place(places_mm: list[float], step_mm: float) -> None:
    write_ramp(places_mm)
    convert("ct")
    assert np.allclose(load("out.h5")[:, 0, 0], 10 * np.arange(0, places_mm[-1] + 1, step_mm))
    assert np.allclose(load("out.h5", "affine_lps_mm")[2], [0, 0, step_mm, 0])


def test_a_hole_in_a_ct_is_a_warning_with_its_size_or_if_wide_a_refusal() -> None:
    write_scan()
    write_ramp([76, 80, 84, 92, 96, 100, 104])
    assert "a gap of 8 mm" in osem(f"{RECON} --ct ct -o image.h5").stderr
    shutil.rmtree("ct")
    write_ramp([72, 76, 80, 104, 108])
    assert "4 to 24 mm apart" in refusal("recon scan.dcm --ct ct --force -o image.h5")


def test_several_phases_and_uneven_values_of_no_known_unit_are_not_blended() -> None:
    write_ramp([0, 0, 4, 4, 8, 8])
    assert "several slices at" in refusal("convert ct -o out.h5")
    shutil.rmtree("ct")
    write_ramp([0, 4, 12, 16], "PT")
    assert "gaps run from 4 to 8 mm" in refusal("convert ct -o out.h5")


def test_a_study_s_folder_gives_its_original_ct_and_tube_voltage() -> None:
    write_series("study", HOUNSFIELD, ORIGIN, np.diag([4, 4, 4]), KVP=110)
    write_series("study", HOUNSFIELD[:3], ORIGIN, STEPS[[0, 2, 1]], ImageType="DERIVED\\SECONDARY\\MPR")
    write_series("study", HOUNSFIELD[:1], ORIGIN, STEPS, SeriesDescription="Dose report")
    write_series("study", HOUNSFIELD, ORIGIN, STEPS, "PT")
    write(recon_tomo(HOUNSFIELD + 1000, 100, -4), "study/spect.dcm")
    convert("study")
    assert np.array_equal(load("out.h5"), HOUNSFIELD)
    assert attributes("out.h5")["tube_kvp"] == 110


def test_a_map_in_another_unit_is_refused_with_the_likely_one() -> None:
    write_scan()
    write_series("ct", HOUNSFIELD, ORIGIN, STEPS)
    assert "HU" in refusal("recon scan.dcm --mu ct -o image.h5")
    write(recon_tomo(np.full((6, 8, 8), 150), 100, -4, RescaleSlope=1e-4), "mu.dcm")
    assert "1/mm" in refusal("recon scan.dcm --mu mu.dcm -o image.h5")


def test_a_constant_from_another_format_is_valid_dicom_that_every_reader_scales() -> None:
    study = {"start_date": "20240517", "start_time": "093000", "nuclide": "Lu-177"}
    save("image.h5", {"image": np.full((3, 4, 5), 3.5)}, {"voxel_size_mm": 4, "slice_size_mm": 7} | study)
    convert("image.h5", "image.dcm")
    convert("image.dcm")
    assert np.all(load("out.h5") == 3.5)
    assert attributes("out.h5").items() >= (study | {"voxel_size_mm": 4, "slice_size_mm": 7}).items()
    assert np.allclose(true_values("image.dcm"), 3.5, rtol=1e-9)
    assert_valid("image.dcm")
    tool("medcon", "-n", "-qs", "-c", "bin", "-o", "medcon", "-f", "image.dcm")
    assert np.allclose(np.fromfile("medcon.bin", np.float32), np.full(60, 3.5))


@pytest.mark.parametrize("scale", [0, 1e-9, 1, -1, 1e9])
def test_any_range_of_values_is_kept_to_16_bits(scale: float) -> None:
    values = (np.random.default_rng(7).random((3, 4, 5)) * scale).astype(np.float32)
    save("image.h5", {"image": values})
    convert("image.h5", "image.dcm")
    convert("image.dcm")
    for copy in (true_values("image.dcm"), load("out.h5")):
        assert np.abs(copy - values).max() <= abs(scale) / 65000
    assert_valid("image.dcm")


@pytest.mark.parametrize("via", ["image.dcm", "image.h5"])
def test_an_image_keeps_its_scan_s_patient_study_and_frame_of_reference(via: str) -> None:
    kept = {
        "PatientName": "Müller^Zoë",
        "PatientID": "P 17",
        "PatientWeight": 71.5,
        "StudyDate": "20240517",
        "AcquisitionDate": "20240517",
        "AcquisitionTime": "093000.25",
    }
    nuclide = item(CodeValue="C-163A8", CodingSchemeDesignator="SRT", CodeMeaning="Technetium")
    drug = item(RadionuclideCodeSequence=[nuclide], RadionuclideTotalDose=740)
    write_scan(SpecificCharacterSet="ISO_IR 100", RadiopharmaceuticalInformationSequence=[drug], **kept)
    osem(f"{RECON} --calibration 90 --mu none --decay-to start -o {via}", *["--identifiers"] * (via == "image.h5"))
    convert(via, "copy.dcm")
    image = pydicom.dcmread("copy.dcm")
    assert {keyword: image[keyword].value for keyword in kept} == kept
    assert (image.StudyInstanceUID, image.FrameOfReferenceUID) == (STUDY, FRAME)
    assert image.SOPInstanceUID != pydicom.dcmread("scan.dcm").SOPInstanceUID
    assert image.RadiopharmaceuticalInformationSequence[0].RadionuclideTotalDose == 740
    assert image.RadiopharmaceuticalInformationSequence[0].RadionuclideCodeSequence[0].CodeMeaning == "^99m^Technetium"
    assert image.RealWorldValueMappingSequence[0].MeasurementUnitsCodeSequence[0].CodeValue == "Bq/ml"
    assert image.EnergyWindowInformationSequence[0].EnergyWindowRangeSequence[0].EnergyWindowUpperLimit == 154
    assert image.CorrectedImage == "DECY"
    assert_valid("copy.dcm")


@pytest.mark.parametrize("missing_bytes", [50, 5000])
def test_an_image_that_the_disk_cannot_take_whole_is_not_left(missing_bytes: int) -> None:
    save("image.h5", {"image": np.ones((8, 32, 32))})
    convert("image.h5", "whole.dcm")
    room = Path("whole.dcm").stat().st_size - missing_bytes

    def limit_files() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "image.dcm" in osem("convert image.h5 -o image.dcm", status=1, preexec_fn=limit_files).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["image.h5", "whole.dcm"]


@pytest.mark.parametrize("limits", [(61024,), (61030, 61020), (-4512,)])
def test_a_ct_s_padding_is_air_as_a_value_a_range_or_with_the_wrong_sign(limits: tuple[int, ...]) -> None:
    padded = HOUNSFIELD.copy()
    padded[:, 0] = 60000
    paths = write_series("ct", padded, ORIGIN, np.diag([4, 4, 4]))
    for path in paths:
        dataset = pydicom.dcmread(path)
        for keyword, value in zip(("PixelPaddingValue", "PixelPaddingRangeLimit"), limits, strict=False):
            dataset.add_new(keyword, "US" if value > 0 else "SS", value)
        write(dataset, path)
    convert("ct")
    assert np.array_equal(load("out.h5"), np.where(padded == 60000, -1000, padded))


def test_the_heart_scan_s_image_is_valid_and_about_its_axis(data: Path) -> None:
    osem("recon -o image.dcm --iterations 1 --threads 1", data / "scans/cardiac/cardiac.dcm")
    image = pydicom.dcmread("image.dcm")
    corner = image.DetectorInformationSequence[0].ImagePositionPatient
    assert np.allclose(corner, [-213.780628, -221.780628, 237.180628 - 63 * 6.799385])
    assert image.SpacingBetweenSlices == 6.799385
    assert_valid("image.dcm")
