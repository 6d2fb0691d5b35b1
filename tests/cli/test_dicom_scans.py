"""DICOM NM projections."""

import lzma
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from dicom_files import convert, item, orientation, pydicom, random_counts, rotation, sinograms, tomo, tool, write
from support import Array, attributes, load, osem, refusal

COUNTS = random_counts(2, 2, 1, 1, 6, 5, 7)
ANGLES = np.concatenate([10 - 30 * np.arange(6), 190 - 30 * np.arange(6)])
RADII = [150 + 3 * view for view in range(12)]
QUICK = "--threads 1 --force --active-rows all"


def two_heads(counts: Array = COUNTS) -> Any:
    return tomo(counts, -30, (10, 190))


def read(dataset: Any = None, flags: str = "--window 1") -> str:
    if dataset:
        write(dataset)
    return convert("scan.dcm", flags=flags)


def assert_is_clean_scan(window: int = 0) -> None:
    assert np.array_equal(load("out.h5", "projections"), sinograms(COUNTS, window))
    assert np.allclose(np.exp(1j * np.radians(load("out.h5", "angles_deg") - ANGLES)), 1)


def point_scan(step: float, start: float, x: float = 14, y: float = -22) -> Any:
    """A point in row 1 of 4, in 24 views of 24 bins of 4 mm."""
    angles = np.radians(start + step * np.arange(24))
    centres = (-x * np.cos(angles) + y * np.sin(angles)) / 4 + 11.5
    counts = np.zeros((1, 1, 1, 1, 24, 4, 24), np.uint16)
    counts[0, 0, 0, 0, :, 1] = 1000 * np.maximum(0, 1 - abs(np.arange(24) - centres[:, None]))
    return tomo(counts, step, (start,))


def hottest_point(dataset: Any) -> list[float]:
    """In patient coordinates, by the tags of the image that osem writes."""
    write(dataset)
    osem(f"recon scan.dcm -o image.dcm {QUICK}")
    image = pydicom.dcmread("image.dcm")
    z, y, x = np.unravel_index(image.pixel_array.argmax(), image.pixel_array.shape)
    detector = image.DetectorInformationSequence[0]
    row, column = np.reshape(detector.ImageOrientationPatient, (2, 3))
    in_plane = x * image.PixelSpacing[1] * row + y * image.PixelSpacing[0] * column
    return list(detector.ImagePositionPatient + in_plane + z * image.SpacingBetweenSlices * np.cross(row, column))


@pytest.mark.parametrize(("step", "start"), [(15, 0), (-15, 0), (-15, 220)])
def test_a_point_lands_in_its_true_place_in_either_direction(step: float, start: float) -> None:
    assert hottest_point(point_scan(step, start)) == [14, -22, 96]


def test_image_orientation_is_followed_when_columns_and_rows_are_reversed() -> None:
    scan = point_scan(15, 40)
    write(scan)
    scan.PixelData = scan.pixel_array[:, ::-1, ::-1].tobytes()
    scan.DetectorInformationSequence[0].ImageOrientationPatient = orientation(40, columns=-1, rows=-1)
    scan.DetectorInformationSequence[0].ImagePositionPatient[2] = 88
    assert hottest_point(scan) == [14, -22, 96]


def test_siemens_axis_is_at_minus_the_table_height() -> None:
    scan = point_scan(15, 0)
    scan.Manufacturer = "SIEMENS NM"
    scan.RotationInformationSequence[0].TableHeight = 150
    scan.DetectorInformationSequence[0].ImagePositionPatient = [0, 0, 100]
    assert hottest_point(scan) == [14, -172, 96]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_centre_of_rotation_offset_counts_unless_the_camera_corrected_it(corrected: bool) -> None:
    scan = point_scan(15, 0)
    write(scan)
    scan.DetectorInformationSequence[0].CenterOfRotationOffset = 8
    if corrected:
        scan.CorrectedImage = ["UNIF", "COR"]
    else:
        scan.PixelData = np.roll(scan.pixel_array, 2, axis=2).tobytes()
    assert hottest_point(scan) == [14, -22, 96]


@pytest.mark.parametrize(("choice", "window"), [("1", 0), ("2", 1), ("140keV", 0), ("208keV", 1)])
def test_windows_of_one_name_each_have_every_head_s_views_with_their_own_angles_and_radii(
    choice: str, window: int
) -> None:
    scan = two_heads()
    scan.NumberOfDetectors = 1  # As some files say.
    scan.DetectorInformationSequence[0].RadialPosition = RADII[:6]
    scan.DetectorInformationSequence[1].RadialPosition = RADII[6:]
    assert "warning" not in read(scan, f"--window {choice}")
    assert_is_clean_scan(window)
    assert list(load("out.h5", "radius_mm")) == RADII


@pytest.mark.parametrize(
    ("of_rotation", "of_heads", "expected"),
    [
        (210, [None, None], [210] * 12),
        (RADII[:6], [None, None], RADII[:6] * 2),
        (RADII, [0, 0], RADII),
        (RADII, [300, 300], RADII),
        (None, [180, 190], [180] * 6 + [190] * 6),
    ],
)
def test_radii_are_found_in_either_item(of_rotation: Any, of_heads: Any, expected: list[float]) -> None:
    scan = two_heads()
    scan.RotationInformationSequence[0].RadialPosition = of_rotation
    for detector, radius in zip(scan.DetectorInformationSequence, of_heads, strict=True):
        detector.RadialPosition = radius
    read(scan)
    assert list(load("out.h5", "radius_mm")) == expected


def test_no_radius_is_an_error_only_if_the_response_needs_one() -> None:
    scan = two_heads()
    del scan.RotationInformationSequence[0].RadialPosition
    write(scan)
    assert "--radius" in refusal("recon scan.dcm --window 1 --psf 1,0.02 -o image.h5")
    osem(f"recon scan.dcm --window 1 -o image.h5 {QUICK}")


@pytest.mark.parametrize("syntax", ["1.2.840.10008.1.2.1", "1.2.840.10008.1.2"])
@pytest.mark.parametrize("creator", ["GEMS_GENIE_1", ""])
def test_ge_s_private_offsets_are_added_to_the_radius(syntax: str, creator: str) -> None:
    scan = two_heads()
    offsets = item()
    offsets.add_new(0x00130010, "LO", creator)
    offsets.add_new(0x0013101E, "FD", [value for radius in RADII for value in (1, 2, radius - 200)])
    scan.add_new(0x00550010, "LO", creator)
    scan.add_new(0x00551022, "SQ", [offsets])
    write(scan, syntax=syntax)
    read()
    assert list(load("out.h5", "radius_mm")) == RADII


@pytest.mark.parametrize("source", ["orientation", "rotation items", "views numbered on"])
def test_a_second_head_with_no_start_angle_is_placed_by_what_else_the_file_says(source: str) -> None:
    scan = two_heads()
    for detector in scan.DetectorInformationSequence:
        del detector.StartAngle
        if source != "orientation":
            del detector.ImageOrientationPatient
    if source == "rotation items":
        scan.RotationInformationSequence.append(rotation(6, -30, 190, RadialPosition=200))
    if source == "views numbered on":
        scan.AngularViewVector = (scan.AngularViewVector + 6 * (np.array(scan.DetectorVector) - 1)).tolist()
    read(scan)
    assert_is_clean_scan()


def test_a_head_that_nothing_places_is_not_guessed() -> None:
    scan = two_heads()
    scan.DetectorInformationSequence[1] = item(CollimatorType="PARA")
    write(scan)
    log = osem("recon scan.dcm --window 1 -o image.h5", status=2).stderr
    assert "detector 2 has no StartAngle" in log and "--arc" in log


def test_one_orientation_copied_to_both_heads_mirrors_neither() -> None:
    scan = two_heads()
    scan.DetectorInformationSequence[1].ImageOrientationPatient = orientation(10)
    assert "disagree" in read(scan)
    assert_is_clean_scan()


def test_a_head_stored_upside_down_and_mirrored_is_turned_to_match_the_first() -> None:
    counts = COUNTS.copy()
    counts[:, 1] = COUNTS[:, 1, ..., ::-1, ::-1]
    scan = two_heads(counts)
    scan.DetectorInformationSequence[1].ImageOrientationPatient = orientation(190, columns=-1, rows=-1)
    read(scan)
    assert_is_clean_scan()


def test_each_rotation_has_its_own_start_direction_and_radius_but_one_bed_position() -> None:
    counts = random_counts(1, 2, 2, 1, 3, 5, 7)
    scan = tomo(counts, 30, (0, 90))
    scan.RotationInformationSequence[1] = rotation(3, -30, 75, RadialPosition=220, TableTraverse=900)
    read(scan)
    assert np.array_equal(load("out.h5", "projections"), sinograms(counts))
    assert list(load("out.h5", "angles_deg")) == [0, 30, 60, 75, 45, 15, 90, 120, 150, 165, 135, 105]
    assert list(load("out.h5", "radius_mm")) == ([200] * 3 + [220] * 3) * 2
    scan.RotationInformationSequence[0].TableTraverse = 500
    write(scan)
    assert "bed positions" in refusal("recon scan.dcm -o image.h5")


def test_time_slots_are_kept_apart() -> None:
    counts = random_counts(2, 2, 1, 3, 6, 5, 7)
    read(two_heads(counts), "--window 2 --time-slot 3")
    assert np.array_equal(load("out.h5", "projections"), sinograms(counts, 1, 2))


def test_pixel_spacing_gives_rows_first() -> None:
    write(tomo(random_counts(1, 1, 1, 1, 4, 40, 64), 45, spacing=(7, 4)))
    osem(f"recon scan.dcm -o image.h5 {QUICK}")
    assert load("image.h5").shape == (40, 64, 64)
    assert (attributes("image.h5")["voxel_size_mm"], attributes("image.h5")["slice_size_mm"]) == (4, 7)


@pytest.mark.parametrize(
    "command",
    ["dcmconv +ti", "dcmconv +tb", "dcmconv +td", "dcmconv +ti -F", "dcmconv -e", "dcmcrle", "dcmcjpeg +e1"]
    + ["dcmcjpeg +el", "dcmcjpls"],
)
def test_every_lossless_encoding_gives_the_same_scan(command: str) -> None:
    write(two_heads(), "plain.dcm")
    tool(*command.split(), "plain.dcm", "scan.dcm")
    assert read(flags="--window 2 --quiet") == ""
    assert_is_clean_scan(1)


def test_frames_in_several_fragments_with_no_offset_table_are_found() -> None:
    counts = random_counts(2, 1, 1, 1, 3, 40, 40)
    write(tomo(counts, 60), "plain.dcm")
    tool("dcmcjpeg", "+fs", 1, "-ot", "plain.dcm", "scan.dcm")
    read(flags="--window 2")
    assert np.array_equal(load("out.h5", "projections"), sinograms(counts, 1))


def test_rescale_tags_signs_and_unused_bits_give_true_counts() -> None:
    stored = ((COUNTS.astype(np.int16) - 1500) & 0x0FFF | 0x5000).astype(np.int16)
    scan = two_heads(stored)
    scan.update({"BitsStored": 12, "HighBit": 11, "RescaleSlope": 0.5, "RescaleIntercept": 750})
    read(scan)
    assert np.array_equal(load("out.h5", "projections"), sinograms(COUNTS) / 2)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint32])
def test_8_and_32_bit_frames_are_read(dtype: Any) -> None:
    counts = (COUNTS.astype(np.uint32) * 101).astype(dtype)
    read(two_heads(counts), "--window 2")
    assert np.array_equal(load("out.h5", "projections"), sinograms(counts, 1))


def test_jpeg_2000_is_refused_with_the_remedy() -> None:
    scan = two_heads()
    scan.PixelData = pydicom.encaps.encapsulate([b"\xff\x4f\xff\x51"] * 24)
    write(scan, syntax="1.2.840.10008.1.2.4.90")
    error = refusal("recon scan.dcm --window 1 -o image.h5")
    assert "JPEG 2000" in error and "gdcmconv" in error


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"ImageType": "ORIGINAL\\PRIMARY\\STATIC\\EMISSION"}, "planar"),
        ({"ImageType": "ORIGINAL\\PRIMARY\\WHOLE BODY\\EMISSION"}, "planar"),
        ({"ImageType": "ORIGINAL\\PRIMARY\\DYNAMIC\\EMISSION"}, "planar"),
        ({"ImageType": "DERIVED\\PRIMARY\\RECON TOMO\\EMISSION"}, "already reconstructed"),
        ({"ImageType": "ORIGINAL\\PRIMARY\\TOMO\\TRANSMISSION"}, "transmission"),
        ({"DetectorInformationSequence": [item(CollimatorType="FANB")]}, "fan-beam"),
        ({"DetectorInformationSequence": [item(CollimatorType="PINH")]}, "pinhole"),
        ({"DetectorInformationSequence": [item(CollimatorGridName="LEUHR Fanbeam")]}, "only parallel holes"),
        ({"AngularViewVector": [1] * 24}, "both view 1"),
        ({"AngularViewVector": list(range(1, 25))}, "missing"),
        ({"AngularViewVector": [1, 2]}, "2 values but needs 24"),
        ({"DetectorVector": [0] * 24}, "counts from 1"),
        ({"EnergyWindowVector": None}, "no EnergyWindowVector"),
        ({"NumberOfFrames": 2_000_000}, "does not fit"),
        ({"Columns": 6}, "does not fit"),
        ({"Rows": 0}, "Rows"),
        ({"RescaleSlope": 0}, "RescaleSlope"),
    ],
)
def test_what_cannot_be_reconstructed_is_refused_for_what_it_is(change: dict[str, Any], words: str) -> None:
    scan = two_heads()
    scan.update(change)
    write(scan)
    error = refusal("recon scan.dcm --window 1 -o image.h5")
    assert "scan.dcm" in error and words in error


@pytest.mark.parametrize("kept", [200, 900, -100])
def test_a_file_cut_short_is_refused_in_one_line(kept: int) -> None:
    write(two_heads())
    Path("scan.dcm").write_bytes(Path("scan.dcm").read_bytes()[:kept])
    assert "scan.dcm" in refusal("recon scan.dcm --window 1 -o image.h5")


def test_a_decimal_comma_is_refused_and_not_cut_off() -> None:
    write(tomo(COUNTS, -30, (10, 190), spacing=(4.5, 4.5)))
    Path("scan.dcm").write_bytes(Path("scan.dcm").read_bytes().replace(b"4.5\\4.5", b"4,5\\4,5"))
    assert "PixelSpacing (0028,0030) holds '4,5'" in refusal("recon scan.dcm --window 1 -o image.h5")


def test_the_heart_scan_equals_its_hdf5_copy(data: Path) -> None:
    assert "warning" not in convert(data / "scans/cardiac/cardiac.dcm")
    for name in ("projections", "angles_deg", "radius_mm"):
        assert np.allclose(load("out.h5", name), load(data / "scans/cardiac/cardiac.h5", name), rtol=1e-12, atol=0)
    assert attributes("out.h5")["nuclide"] == "Tc-99m"


def test_xmedcon_s_dicom_copy_of_the_heart_scan_is_the_same_scan(data: Path) -> None:
    tool("medcon", "-n", "-c", "dicom", "-o", "scan", "-f", data / "scans/cardiac/cardiac.dcm")
    convert("scan.dcm")
    for name in ("projections", "angles_deg", "radius_mm"):
        assert np.allclose(load("out.h5", name), load(data / "scans/cardiac/cardiac.h5", name), rtol=1e-12, atol=0)


def test_view_times_come_from_the_frame_duration_shared_among_time_slots() -> None:
    write(two_heads(random_counts(1, 2, 1, 4, 6, 5, 7)))
    osem(f"recon scan.dcm --time-slot 2 --calibration 90 --mu none -o image.h5 {QUICK}")
    assert attributes("image.h5")["view_time_s"] == 5


def test_the_lu177_scan_has_its_peak_in_the_second_window(data: Path) -> None:
    Path("scan.dcm").write_bytes(lzma.decompress((data / "scans/lu177/bed1.dcm.xz").read_bytes()))
    assert "warning" not in read(flags="--window 208keV")
    assert load("out.h5", "projections").shape == (128, 60, 128)
    assert load("out.h5", "projections").sum(dtype=np.float64) == 1_387_855
    assert np.allclose(load("out.h5", "angles_deg"), 180.16 + 6 * np.arange(60))
    assert attributes("out.h5")["nuclide"] == "Lu-177"
