"""Each maker's way to give a camera's place and parts."""

import json
from typing import Any

import numpy as np
import pytest
from dicom_files import RECON, code, converted, item, orientation, random_counts, small_scan, tomo, write
from support import Array, load, osem, refusal

IMPLICIT = "1.2.840.10008.1.2"


def first_row(scan: Any) -> list[float]:
    found, log = converted(scan)
    assert "warning" not in log
    return list(json.loads(found["first_row_mm"]))


def siemens_scan(z_mm: float = 100, **more: Any) -> Any:
    scan = small_scan(Manufacturer="Siemens Healthineers", **more)
    scan.DetectorInformationSequence[0].ImagePositionPatient = [0, 0, z_mm]
    scan.RotationInformationSequence[0].TableHeight = 130
    return scan


def add_private(dataset: Any, group: int, creator: str, offset: int, kind: str, value: Any) -> None:
    """In the group's second block."""
    dataset.private_block(group, "ANOTHER", create=True)
    dataset.private_block(group, creator, create=True).add_new(offset, kind, value)


def lying(value: str, meaning: str) -> dict[str, Any]:
    modifier = [code(value, meaning)]
    return {
        "PatientOrientationCodeSequence": [
            code("102538003", "recumbent", PatientOrientationModifierCodeSequence=modifier)
        ]
    }


@pytest.mark.parametrize(
    ("tags", "axis"),
    [
        (lying("F-10310", "Bauchlage"), [0, 130]),
        (lying("102536004", "left lateral decubitus"), [-130, 0]),
        (lying("X", "Right lateral decubitus"), [130, 0]),
        ({"PatientPosition": "FFP"}, [0, 130]),
        ({"PatientPosition": "FFS"}, [0, -130]),
    ],
)
def test_the_axis_is_above_the_table_however_the_patient_lies(tags: dict[str, Any], axis: list[float]) -> None:
    assert first_row(siemens_scan(**tags)) == [*axis, 100]


@pytest.mark.parametrize("maker", ["SIEMENS NM", "Philips"])
def test_a_position_on_the_axis_is_no_corner(maker: str) -> None:
    scan = small_scan(Manufacturer=maker)
    scan.DetectorInformationSequence[0].ImagePositionPatient = [0, 0, -730]
    assert first_row(scan) == [0, 0, -730]


@pytest.mark.parametrize(
    ("starts", "radius", "y"),
    [((70,), 200, 2), ((180,), 200, 0), ((300,), 0, -1), ((20, 110), 200, -90), ((0, 180), 0, 35)],
)
def test_a_position_may_be_the_first_frame_s_own_corner(starts: tuple[float, ...], radius: float, y: float) -> None:
    scan = small_scan(starts)
    for detector, start in zip(scan.DetectorInformationSequence, starts, strict=True):
        outwards = np.array([np.sin(np.radians(start)), np.cos(np.radians(start)), 0])
        corner = [0, y, 100] + radius * outwards - 14 * np.array(orientation(start)[:3])
        detector.ImagePositionPatient = list(corner.round(4))
    assert np.allclose(first_row(scan), [0, y, 100], atol=1e-3)


def test_a_position_that_no_convention_explains_draws_a_warning() -> None:
    scan = small_scan()
    scan.DetectorInformationSequence[0].ImagePositionPatient = [60, 60, 100]
    assert "74 mm aside" in converted(scan)[1]


def registration() -> Array:
    cos, sin = np.cos(0.03), np.sin(0.03)
    return np.array([[cos, 0, sin, 2], [0, 1, 0, -3], [-sin, 0, cos, 1.5], [0, 0, 0, 1]])


def test_siemens_registration_places_a_bed_and_several_joined_ones() -> None:
    for name, z_mm in ("scan.dcm", 100), ("lower.dcm", 88):
        scan = siemens_scan(z_mm)
        add_private(scan, 0x43, "SIEMENS MED NM", 0x02, "FD", list(registration().ravel()))
        write(scan, name, IMPLICIT)
    in_camera = np.array([[4, 0, 0, -14], [0, 4, 0, -144], [0, 0, -4, 100], [0, 0, 0, 1]])
    for command, slices in (RECON, 6), (RECON.replace("scan.dcm", "lower.dcm scan.dcm"), 9):
        osem(f"{command} -o image.h5")
        assert len(load("image.h5")) == slices
        assert np.allclose(load("image.h5", "affine_lps_mm"), registration() @ in_camera)


def test_a_registration_that_is_not_rigid_is_not_applied() -> None:
    scan = siemens_scan()
    add_private(scan, 0x43, "SIEMENS MED NM", 0x02, "FD", list(registration().T.ravel()))
    found, log = converted(scan)
    assert "registration" in log and json.loads(found["first_row_mm"]) == [0, -130, 100]


def test_siemens_holes_are_given_across_their_corners() -> None:
    scan = siemens_scan()
    for offset, size_mm in (0x55, 24.05), (0x56, 1.2817), (0x83, 0.16):
        add_private(scan, 0x61, "SIEMENS MED NM", offset, "FL", size_mm)
    assert np.allclose(json.loads(converted(scan)[0]["camera_holes_mm"]), [1.11, 0.16, 24.05], atol=1e-4)


@pytest.mark.parametrize(("kind", "slots"), [("DS", 1), ("FD", 1), ("DS", 2)])
def test_mediso_gives_a_radius_for_each_view_or_frame(kind: str, slots: int) -> None:
    scan = tomo(random_counts(1, 1, 1, slots, 8, 6, 8), 45)
    radii = 180.5 + 7 * np.arange(8)
    listed = radii if slots == 1 else radii[np.array(scan.AngularViewVector) - 1]
    add_private(scan.RotationInformationSequence[0], 0x09, "MEDISO-1", 0x26, kind, listed.tolist())
    write(scan, syntax=IMPLICIT)
    osem("convert scan.dcm -o out.h5")
    assert np.array_equal(load("out.h5", "radius_mm"), radii)


def test_heads_listed_as_turns_of_one_are_placed_by_their_start_angles_or_else_refused() -> None:
    scan = tomo(random_counts(1, 1, 1, 1, 12, 6, 8), -90, (10,))
    scan.NumberOfDetectors = 3
    write(scan)
    assert "one turn of 1080 degrees" in refusal(f"{RECON} -o image.h5")
    scan.DetectorInformationSequence += [item(StartAngle=start) for start in (250, 130)]
    converted(scan)
    assert np.allclose(
        (load("out.h5", "angles_deg") - np.add.outer([10, 250, 130], -90 * np.arange(4)).ravel()) % 360, 0
    )


def test_pixels_must_fit_the_field_of_view_at_the_zoom() -> None:
    scan = small_scan()
    scan.DetectorInformationSequence[0].update({"FieldOfViewDimensions": [70, 100], "ZoomFactor": [3, 3]})
    assert "warning" not in converted(scan)[1]
    scan.DetectorInformationSequence[0].ZoomFactor = [1, 1]
    write(scan)
    assert "32 mm wide" in refusal(f"{RECON} -o image.h5")
