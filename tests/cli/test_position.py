"""Where a scan or a volume lies: how the patient lay, STIR's offsets, NIfTI's codes, and whose it is."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from interfile_files import COUNTS, FLOATS, IMAGE, SCAN, VOLUME, converted, point_views, save_interfile, views_read
from support import Array, attributes, load, osem, refusal, save

nibabel = pytest.importorskip("nibabel")

# Where the gantry's point (30, -14) is in the patient, and whether the first row is nearest the head.
POSTURES = {
    "head_in prone": (-30, 14, True),
    "head_in left": (-14, -30, True),
    "head_in right": (14, 30, True),
    "feet_in supine": (-30, -14, False),
    "feet_in prone": (30, 14, False),
    "feet_in left": (-14, 30, False),
}
PET = """type of data := PET\napplied corrections := {arc correction}\nmatrix axis label [1] := tangential coordinate
matrix axis label [2] := axial coordinate\nmatrix axis label [3] := view\nmatrix size [3] := 24
effective central bin size (cm) := 0.4\nDistance between rings (cm) := 0.4\n"""
SPECT = """number of projections := 24\nextent of rotation := 360\ndirection of rotation := CW\nstart angle := 20
scaling factor (mm/pixel) [1] := 4\nscaling factor (mm/pixel) [2] := 4\nradius := 150\n"""
PATTERN = np.random.default_rng(8).integers(0, 2, (5, 8, 8)).astype("f4")
# The grid of SCAN, with the axis at (10, -20) and row 0 at z = 100.
GRID = np.array([[4.0, 0, 0, -4], [0, 4, 0, -34], [0, 0, -7, 100], [0, 0, 0, 1]])
RAS = np.diag([-1, -1, 1, 1]) @ GRID
MASKED = "recon --iterations 1 --subsets 1 --force -o image.h5 --mask"


def lying(posture: str) -> str:
    return "patient orientation := {}\npatient rotation := {}\n".format(*posture.split())


def centroid_in_patient(file: str) -> Array:
    values = load(file)
    z, y, x = (np.average(index, weights=values) for index in np.indices(values.shape))
    return np.asarray(load(file, "affine_lps_mm") @ [x, y, z, 1])[:3]


def mask_on_grid(mask: str, scan: str = "scan.hs") -> tuple[Array, str]:
    """The voxels that the mask leaves, and the warnings about its place."""
    log = osem(f"{MASKED} {mask} {scan}").stderr
    return load("image.h5") > 0, "".join(line for line in log.splitlines() if "[position" in line)


def save_mask(keys: str = "", values: Array = PATTERN) -> None:
    slices, ny, nx = values.shape
    sizes = IMAGE.replace("[1] := 7", f"[1] := {nx}").replace("[2] := 5", f"[2] := {ny}")
    save_interfile(FLOATS + sizes.replace("[3] := 3", f"[3] := {slices}") + keys, values, "mask.hv", "mask.v")


def save_placed_scan(**more: Any) -> None:
    arrays = {"projections": COUNTS.transpose(1, 0, 2), "angles_deg": 60.0 * np.arange(6)}
    save("scan.h5", arrays, {"bin_size_mm": 4, "slice_size_mm": 7, "first_row_mm": "[10, -20, 100]"} | more)


def save_nifti(sform: Array, sform_code: int, qform: Array | None = None, qform_code: int = 0) -> None:
    image = nibabel.Nifti1Image(PATTERN.T, None)
    image.set_qform(qform, qform_code)
    image.set_sform(sform, sform_code)
    nibabel.save(image, "mask.nii")


@pytest.mark.parametrize("is_pet", [False, True], ids=["SPECT", "PET"])
@pytest.mark.parametrize("posture", POSTURES)
def test_a_point_is_found_in_the_patient_however_the_patient_lay(posture: str, is_pet: bool) -> None:
    t = np.radians(180 - 7.5 * np.arange(24) if is_pet else 20 - 15 * np.arange(24))
    views = point_views((-30 * np.cos(t) - 14 * np.sin(t)) / 4 + (16 if is_pet else 15.5), 32)
    keys = f"{FLOATS}matrix size [1] := 32\nmatrix size [2] := 1\n{PET if is_pet else SPECT}{lying(posture)}"
    save_interfile(keys, views)
    osem("recon scan.hs -o image.h5 --iterations 4 --subsets 4")
    x, y, head_first = POSTURES[posture]
    assert centroid_in_patient("image.h5")[:2] == pytest.approx((x, y), abs=0.2)
    assert (load("image.h5", "affine_lps_mm")[2, 2] < 0) == head_first


@pytest.mark.parametrize("posture", ["head_in left", "feet_in prone"])
def test_a_volume_in_the_gantrys_axes_is_turned_with_its_scan(posture: str) -> None:
    save_interfile(SCAN + lying(posture))
    want = PATTERN.transpose(0, 2, 1)[:, ::-1] if posture == "head_in left" else PATTERN[:, ::-1]
    for keys in [lying(posture), ""]:
        save_mask(keys)
        got, warnings = mask_on_grid("mask.hv")
        np.testing.assert_array_equal(got, want)
        assert not warnings
    np.save("mask.npy", PATTERN)
    assert "or the gantry's" in refusal(f"{MASKED} mask.npy scan.hs")
    save_interfile(SCAN)
    save_mask(lying(posture))
    assert "but the scan is not" in refusal(f"{MASKED} mask.hv scan.hs")


def test_slices_are_reversed_only_if_the_volume_says_which_way_they_run() -> None:
    save_placed_scan(rows_run_to_feet=0)
    np.save("mask.npy", PATTERN)
    np.testing.assert_array_equal(mask_on_grid("mask.npy", "scan.h5")[0], PATTERN)
    save_mask(lying("head_in supine"))
    np.testing.assert_array_equal(mask_on_grid("mask.hv", "scan.h5")[0], PATTERN[::-1])
    save_mask()
    assert "which way its slices run" in refusal(f"{MASKED} mask.hv scan.h5")


@pytest.mark.parametrize(
    ("modality", "offsets", "first_mm"),
    [
        ("NM", (-16, -8), (-14, -8)),
        ("NM", (-14, -8), (-14, -8)),
        ("NM", (0, 0), (-14, -8)),
        ("NM", (-23, -5), (-21, -5)),
        ("PT", (-16, -8), (-16, -8)),
        ("PT", (-11, -14), (-11, -14)),
        ("PT", (), (-16, -8)),
    ],
)
def test_offsets_follow_stirs_convention_for_the_modality(
    modality: str, offsets: tuple[int, ...], first_mm: tuple[int, int]
) -> None:
    keys = "".join(f"first pixel offset (mm) [{axis + 1}] := {mm}\n" for axis, mm in enumerate(offsets))
    save_mask(f"imaging modality := {modality}\n{keys}", PATTERN[:, :5])
    converted("mask.hv")
    assert tuple(load("read.h5", "affine_lps_mm")[:2, 3]) == first_mm


def test_an_offset_moves_a_volume_from_the_axis_and_one_along_it_is_refused() -> None:
    save_placed_scan()
    save_mask("first pixel offset (mm) [1] := -20\nfirst pixel offset (mm) [2] := -8\n")
    got, warnings = mask_on_grid("mask.hv", "scan.h5")
    np.testing.assert_array_equal(got, np.pad(PATTERN[:, :-2, 1:], [(0, 0), (2, 0), (0, 1)]))
    assert not warnings
    save_mask("first pixel offset (mm) [3] := 21\n")
    assert "offset (mm) [3]` is 21" in refusal(f"{MASKED} mask.hv scan.h5")
    save_mask(values=PATTERN[1:])
    assert "--accept position" in refusal(f"{MASKED} mask.hv scan.h5")


@pytest.mark.parametrize("ending", ["h5", "nii", "hv", "h33"])
@pytest.mark.parametrize(("slice_mm", "from_axis", "has_direction"), [(7, 1, 1), (-7, 1, 0), (-7, 0, 1), (-7, 0, 0)])
def test_what_is_known_short_of_a_position_survives(
    ending: str, slice_mm: int, from_axis: int, has_direction: int
) -> None:
    affine = np.array([[4.0, 0, 0, -12 + 6 * from_axis], [0, 4, 0, -8], [0, 0, slice_mm, -slice_mm], [0, 0, 0, 1]])
    known = {"has_position": 0, "from_axis": from_axis, "has_direction": has_direction}
    save("image.h5", {"image": VOLUME, "affine_lps_mm": affine}, known)
    osem(f"convert image.h5 -o saved.{ending}")
    converted(f"saved.{ending}")
    np.testing.assert_array_equal(load("read.h5"), VOLUME)
    np.testing.assert_array_equal(load("read.h5", "affine_lps_mm"), affine)
    assert known.items() <= attributes("read.h5").items()


def test_rows_that_run_to_the_head_come_back_from_interfile_in_their_order() -> None:
    save_interfile(SCAN + lying("feet_in supine"))
    osem("convert scan.hs -o saved.hs")
    np.testing.assert_array_equal(np.fromfile("saved.s", "f4"), COUNTS[:, ::-1, ::-1].ravel())
    converted("saved.hs")
    np.testing.assert_array_equal(views_read(), COUNTS[:, :, ::-1])
    assert attributes("read.h5")["rows_run_to_feet"] == 0


@pytest.mark.parametrize(("sform", "code"), [(RAS + np.outer([9, 0, 14, 0], [0, 0, 0, 1]), 3), (np.eye(4), 2)])
def test_a_scanners_qform_comes_before_an_sform_that_is_not_the_patients(sform: Array, code: int) -> None:
    save_placed_scan()
    save_nifti(sform, code, RAS, 1)
    got, warnings = mask_on_grid("mask.nii", "scan.h5")
    np.testing.assert_array_equal(got, PATTERN)
    assert not warnings


@pytest.mark.parametrize(("sizes", "code"), [([4, 4, 7], 2), ([1, 1, 1], 2), ([-4, -4, 7], 1)])
def test_an_affine_of_voxel_sizes_alone_flips_nothing(sizes: list[int], code: int) -> None:
    save_placed_scan()
    save_nifti(np.diag([*sizes, 1]), code)
    got, warnings = mask_on_grid("mask.nii", "scan.h5")
    np.testing.assert_array_equal(got, PATTERN)
    assert "only voxel sizes" in warnings


@pytest.mark.parametrize(("sform", "code", "cause"), [(RAS, 4, "atlas"), (np.diag([-4, 4, 7, 1]), 2, "would flip")])
def test_an_affine_that_cannot_place_a_volume_is_refused(sform: Array, code: int, cause: str) -> None:
    save_placed_scan()
    save_nifti(sform, code)
    assert cause in refusal(f"{MASKED} mask.nii scan.h5")


def test_a_tilted_image_keeps_its_tilt_through_a_projection() -> None:
    c, s = np.cos(0.02), np.sin(0.02)
    affine = np.array([[1, 0, 0, 0], [0, c, -s, 0], [0, s, c, 0], [0, 0, 0, 1]]) @ GRID
    save("tilted.h5", {"image": PATTERN, "affine_lps_mm": affine})
    save_interfile(SCAN)
    osem("project tilted.h5 --like scan.hs -o out.h5")
    osem("recon out.h5 --iterations 1 --subsets 1 -o image.h5")
    np.testing.assert_allclose(load("image.h5", "affine_lps_mm"), affine, atol=1e-6)


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ({"PatientID": " k-17 ", "PatientName": "ROE^ANN^M^^"}, True),
        ({"PatientName": "Anonymous"}, True),
        ({"PatientID": "K-18"}, False),
        ({"PatientName": "Roe^Anna"}, False),
        ({"PatientBirthDate": "19600102"}, False),
    ],
)
def test_another_patients_volume_is_refused_without_naming_either(other: dict[str, str], is_same: bool) -> None:
    patient = {"PatientID": "K-17", "PatientName": "Roe^Ann", "PatientBirthDate": "19600101"}
    save_placed_scan(dicom_attributes=json.dumps(patient))
    save("mask.h5", {"image": PATTERN}, {"dicom_attributes": json.dumps(other)})
    log = osem(f"{MASKED} mask.h5 scan.h5", status=0 if is_same else 2).stderr
    assert ("another patient" not in log) == is_same == Path("image.h5").exists()
    assert not any(value in log for value in [*patient.values(), *other.values()])
