"""Tables from a scan's geometry, the flags that override it, and public scans."""

from pathlib import Path

import numpy as np
import pytest
from support import RECON, Arrays, assert_close, attributes, load, osem, refusal, save

PSF = "--psf 1.466,0.0163 --psf-mode 2d"
ANGLES = 20 + 18.0 * np.arange(10)


@pytest.fixture
def spect(scan: Arrays) -> None:
    geometry = {"angles_deg": ANGLES, "radius_mm": np.full(10, 90)}
    save("spect.h5", scan | geometry, {"bin_size_mm": 4.0, "slice_size_mm": 7.0})


@pytest.mark.usefixtures("spect")
def test_saved_tables_and_flags_give_the_image_that_the_files_geometry_gives(backend: str) -> None:
    recon = f"recon --iterations 4 --backend {backend}"
    osem(f"{recon} spect.h5 {PSF} -o direct.h5")
    osem(f"tables spect.h5 {PSF} -o tables.h5")
    osem(f"{recon} spect.h5 --tables tables.h5 -o saved.h5")
    osem(f"{recon} scan.h5 {PSF} --bin-size 4 --radius 90 --start-angle 20 --arc 180 -o flags.h5")
    assert_close(load("saved.h5"), load("direct.h5"))
    assert_close(load("flags.h5"), load("direct.h5"))
    assert attributes("saved.h5").items() >= {"voxel_size_mm": 4, "slice_size_mm": 7}.items()


@pytest.mark.usefixtures("spect")
@pytest.mark.parametrize(
    ("flags", "angles", "centre"),
    [
        ("", ANGLES, 6),
        ("--start-angle -90", ANGLES - 110, 6),
        ("--direction cw", 40 - ANGLES, 6),
        ("--arc 360 --direction cw --centre 6.5", 60 - 2 * ANGLES, 6.5),
    ],
)
def test_a_point_projects_where_the_geometry_says(flags: str, angles: float, centre: float) -> None:
    point = np.zeros((7, 9))
    point[2, 6] = 1
    x, y = 2 * 3.0, -1 * 3.0
    save("point.h5", {"image": point}, {"voxel_size_mm": 3.0})
    osem(f"project point.h5 --like spect.h5 --psf 4,0 --psf-mode 2d -o out.h5 {flags}")
    want = (-x * np.cos(np.radians(angles)) + y * np.sin(np.radians(angles))) / 4 + centre
    assert load("out.h5", "projections")[0] @ np.arange(13) == pytest.approx(want, abs=1 / 32)
    assert load("out.h5", "angles_deg") == pytest.approx(angles)


@pytest.mark.usefixtures("scan")
@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        ("", "--arc"),
        (f"--arc 180 {PSF}", "--bin-size"),
        (f"--arc 180 --bin-size 4 {PSF}", "--radius"),
        ("--arc 180 --bin-size 4 --radius 90 --psf 1,0.01", "--slice-size"),
    ],
)
def test_missing_geometry_names_the_flag_that_supplies_it(flags: str, remedy: str) -> None:
    assert remedy in refusal(f"recon scan.h5 -o image.h5 {flags}")


@pytest.mark.usefixtures("scan")
def test_with_no_response_and_no_sizes_it_warns_and_claims_no_voxel_size() -> None:
    assert "no detector response" in osem("recon scan.h5 --arc 180 -o image.h5").stderr
    assert "voxel_size_mm" not in attributes("image.h5")


@pytest.mark.usefixtures("scan", "tables")
@pytest.mark.parametrize(
    "flag",
    [
        "--psf 1,0",
        "--radius 9",
        "--arc 9",
        "--start-angle 9",
        "--direction cw",
        "--centre 9",
        "--bin-size 9",
        "--size 9",
    ],
)
def test_a_flag_that_cannot_change_given_tables_is_refused(flag: str) -> None:
    assert flag.split()[0] in refusal(f"{RECON} {flag}")


def test_the_measured_heart_is_left_of_and_in_front_of_the_axis(data: Path, backend: str) -> None:
    osem(f"recon {PSF} -o heart.h5 --backend {backend}", data / "scans/cardiac/cardiac.h5")
    chest = load("heart.h5")[16:44]
    z, y, x = np.argwhere(chest > 0.6 * chest.max()).mean(axis=0)
    assert 27 < 16 + z < 35
    assert y < 31.5 < 36 < x


def test_raw_transmission_is_read_and_called_what_it_is(data: Path) -> None:
    result = osem("info", data / "scans/tooth/tooth.h5")
    assert "2 slices, 181 views, 640 bins" in result.stdout
    assert "raw transmission data, not emission" in result.stderr
