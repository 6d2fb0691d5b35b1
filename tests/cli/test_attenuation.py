"""--mu and --ct: the physics, where a volume lands, and what is said of one that is wrong."""

import re
from typing import Any

import numpy as np
import pytest
from cylinder import (
    ANGLES,
    BINS,
    MIDDLE,
    ROWS,
    SIZE_MM,
    SLICE_MM,
    WATER,
    counts,
    disc,
    distance,
    save_scan,
    save_volume,
)
from support import Array, assert_close, attributes, load, osem, refusal

RECON = "recon scan.h5 --iterations 20 --subsets 4 --force -o image.h5"
AXIS = np.array([12.0, -30.0, 200.0])
CORNER = AXIS - (BINS - 1) / 2 * SIZE_MM * np.array([1, 1, 0])
STEPS = np.array([SIZE_MM, SIZE_MM, -SLICE_MM])


def lopsided_mu() -> Array:
    """No mirror image of it is alike."""
    return np.asarray(WATER * disc() + 0.2 * disc(25, 45, -20) * np.linspace(0, 1, ROWS)[:, None, None])


def projected(flags: str) -> Array:
    osem(f"project disc.h5 --like scan.h5 --force -o out.h5 {flags}")
    return load("out.h5", "projections")


@pytest.fixture(autouse=True)
def cylinder(folder: None) -> None:
    save_scan("scan.h5", counts(WATER), first_row_mm=AXIS.tolist(), frame_of_reference="1.2.3")
    save_volume("disc.h5", disc())
    save_volume("mu.h5", WATER * disc())


def test_an_attenuated_cylinder_comes_back_flat_and_at_its_true_level(backend: str) -> None:
    osem(f"{RECON} --mu mu.h5 --backend {backend}")
    for x_mm, y_mm in [(0, 0), (55, 0), (-40, 40)]:
        assert np.average(load("image.h5"), weights=disc(25, x_mm, y_mm)) == pytest.approx(1, rel=0.03)
    osem(RECON)
    assert load("image.h5")[MIDDLE].max() < 0.4


def test_a_dense_insert_on_one_side_leaves_the_disc_flat() -> None:
    save_volume("mu.h5", WATER * disc() + WATER * disc(25, 45, -20))
    # March from fine points of each line to the detector.
    fine = (np.arange(8 * BINS) - (8 * BINS - 1) / 2) * SIZE_MM / 8
    sinogram = []
    for angle in np.radians(ANGLES):
        across, towards = fine[:, None], fine[None, ::-1]
        x, y = -across * np.cos(angle) + towards * np.sin(angle), across * np.sin(angle) + towards * np.cos(angle)
        body = np.hypot(x, y) < 90
        mu = (WATER * body + WATER * (np.hypot(x - 45, y + 20) < 25)) * SIZE_MM / 80
        sinogram.append((body * np.exp(mu / 2 - mu.cumsum(axis=1))).reshape(BINS, -1).sum(axis=1) / 64)
    save_scan("scan.h5", np.tile(sinogram, (ROWS, 1, 1)))
    osem(f"{RECON} --mu mu.h5")
    image = load("image.h5")
    for x_mm, y_mm in [(45, -20), (-45, -20), (45, 20), (-45, 20)]:
        assert np.average(image, weights=disc(20, x_mm, y_mm)) == pytest.approx(1, rel=0.03)
    save_volume("mu.h5", WATER * disc() + WATER * disc(25, -45, -20))
    osem(f"{RECON} --mu mu.h5")
    assert np.average(load("image.h5"), weights=disc(20, -45, -20)) > 1.2


def test_pet_is_attenuated_along_the_whole_line() -> None:
    save_volume("mu.h5", 0.095988 * disc())
    half_turn = {"angles_deg": ANGLES / 2}
    save_scan("scan.h5", counts(0.096, pet=True), arrays=half_turn)
    # At the rim, voxels are too coarse for the closed form.
    inner = np.s_[:, :, 8:24]
    assert distance(projected("--mu mu.h5 --modality pet")[inner], counts(0.096, pet=True)[inner]) < 0.01
    osem(f"{RECON} --mu mu.h5 --modality pet")
    by_flag = load("image.h5")
    assert by_flag[MIDDLE].mean() == pytest.approx(1, rel=0.01)
    save_scan("scan.h5", counts(0.096, pet=True), arrays=half_turn, modality="PET")
    save_volume("ct.h5", 1000 * disc() - 1000)
    osem(f"{RECON} --ct ct.h5")
    assert_close(load("image.h5"), by_flag)
    assert attributes("image.h5").items() >= {"attenuation": "per line", "energy_kev": 511}.items()


@pytest.mark.parametrize("flags", ["--psf 4,0.02", "--modality pet --active-rows 1:6"])
def test_backproject_is_the_transpose_of_project(flags: str) -> None:
    rng = np.random.default_rng(1)
    x, y = rng.random(disc().shape), rng.random(counts().shape)
    save_volume("disc.h5", x)
    save_volume("mu.h5", lopsided_mu() * (0.096 / WATER if "pet" in flags else 1))
    save_scan("scan.h5", y)
    osem(f"backproject scan.h5 --mu mu.h5 -o back.h5 {flags}")
    assert np.sum(projected(f"--mu mu.h5 {flags}") * y) == pytest.approx(np.sum(x * load("back.h5")), rel=1e-5)


def test_a_map_is_placed_by_patient_coordinates_however_it_is_stored() -> None:
    mu = lopsided_mu()
    save_volume("mu.h5", mu)
    want = projected("--mu mu.h5")
    last = CORNER + STEPS * [BINS - 1, BINS - 1, ROWS - 1]
    save_volume("same.h5", mu, CORNER, STEPS)
    save_volume("rising.h5", mu[::-1], [*CORNER[:2], last[2]], STEPS * [1, 1, -1])
    save_volume("reversed.h5", mu[::-1, ::-1, ::-1], last, -STEPS)
    save_volume("padded.h5", np.pad(mu, [(0, 0), (3, 0), (0, 5)]), CORNER - STEPS * [0, 3, 0], STEPS)
    save_volume("fine.h5", np.kron(mu, np.ones((2, 2, 2))), CORNER - STEPS / 4, STEPS / 2)
    for name in ("same", "rising", "reversed", "padded"):
        assert_close(projected(f"--mu {name}.h5"), want)
    assert distance(projected("--mu fine.h5"), want) < 0.01
    assert_close(projected("--mu rising.h5 --slices 2:5"), want[2:5])


def test_a_shift_moves_the_map_left_back_and_up() -> None:
    mu = lopsided_mu()
    save_volume("mu.h5", mu)
    want = projected("--mu mu.h5")
    save_volume("off.h5", mu, CORNER - [5, -7, 13], STEPS)
    assert_close(projected("--mu off.h5 --mu-shift 5,-7,13"), want)
    save_volume("rolled.h5", np.roll(mu, (2, 1), axis=(1, 2)))
    assert_close(projected("--mu rolled.h5 --mu-shift=-8,-16,0"), want)


@pytest.mark.parametrize(("kev", "water"), [(140, 0.15383), (208, 0.13521)])
def test_a_ct_becomes_mu_at_the_windows_energy(kev: int, water: float) -> None:
    save_volume("ct.h5", np.round(disc()) * 1024 - 1024)
    save_volume("mu.h5", np.round(disc()) * water)
    want = projected("--mu mu.h5")
    assert "--energy" in refusal("recon scan.h5 --ct ct.h5 -o image.h5")
    assert_close(projected(f"--ct ct.h5 --energy {kev}"), want)
    save_scan("scan.h5", counts(), energy_windows=[["peak", [[0.9 * kev, 1.1 * kev]]]])
    assert_close(projected("--ct ct.h5"), want)


def test_saved_tables_keep_the_orbit_that_attenuation_needs() -> None:
    save_volume("mu.h5", lopsided_mu())
    flags = "--psf 4,0.02 --start-angle 70 --direction cw"
    osem(f"tables scan.h5 {flags} -o tables.h5")
    assert np.array_equal(projected("--tables tables.h5 --mu mu.h5"), projected(f"{flags} --mu mu.h5"))


@pytest.mark.parametrize(
    ("values", "flags", "cause"),
    [
        (WATER / 10 * disc(), "--mu bad.h5", "1/mm"),
        (1000 * disc() - 1000, "--mu bad.h5", "HU"),
        (WATER * 100 * disc(), "--mu bad.h5", "1/m,"),
        (1000 * disc(), "--mu bad.h5", "scaled integers"),
        (0.8 * 0.1352 * disc(), "--mu bad.h5 --energy 208", "per pixel"),
        (0.096 * disc(), "--mu bad.h5 --energy 159", "511 keV"),
        (WATER * disc(), "--mu bad.h5 --modality pet", "water's is 0.096 at 511 keV"),
        (0.4 * WATER * disc(), "--mu bad.h5", "mu-units"),
        (0 * disc(), "--mu bad.h5", "only air"),
        (1000 * disc() + 24, "--ct bad.h5 --energy 140", "intercept"),
        (np.where(disc(125) > 0, 1000 * disc() + 24, -2000), "--ct bad.h5 --energy 140", "intercept"),
        (1000 * disc() - 2024, "--ct bad.h5 --energy 140", "intercept"),
        (500 * disc() - 500, "--ct bad.h5 --energy 140", "slope"),
        (10000 * disc() - 1024, "--ct bad.h5 --energy 140", "slope"),
        (0 * disc() - 1000, "--ct bad.h5 --energy 140", "only air"),
        (WATER * disc(), "--ct bad.h5 --energy 140", "--mu"),
        (np.nan * disc(), "--mu bad.h5", "nan"),
        (WATER * disc(rows=5), "--mu bad.h5", "32 x 32 x 5 voxels and no position"),
        (WATER * disc(), "--mu bad.h5 --mu-shift 0,0,500", "does not overlap"),
    ],
)
def test_a_map_that_cannot_be_right_is_refused_by_name(values: Array, flags: str, cause: str) -> None:
    save_volume("bad.h5", values)
    error = refusal(f"{RECON} {flags}")
    assert error.startswith("bad.h5: ")
    assert cause in error


def said(flags: str) -> list[str]:
    log = osem(f"recon scan.h5 --psf 4,0 --iterations 1 --subsets 4 --force -o image.h5 --quiet {flags}").stderr
    return [line for line in log.splitlines() if not line.endswith(("[fit]", "[convergence]"))]


def save_ct(density: Any, side_mm: float = 400) -> None:
    """Of 2 mm pixels, from a function of x and y, and padded outside its round field."""
    y, x = np.indices((int(side_mm / 2),) * 2) * 2.0 + 1 - side_mm / 2
    values = np.where(np.hypot(x, y) < side_mm / 2, 1000.0 * density(x, y) - 1000, -3024)
    save_volume("ct.h5", np.tile(values, (ROWS, 1, 1)), AXIS + np.array([x[0, 0], y[0, 0], 0]), [2, 2, -SLICE_MM])


def test_a_map_that_is_a_little_off_water_draws_one_warning_and_foam_can_be_accepted() -> None:
    assert said("--mu mu.h5 --energy 140") == []
    save_volume("broad.h5", 0.13 * disc())
    (warning,) = said("--mu broad.h5 --energy 140")
    assert "0.13 in 1/cm, and water's is 0.154" in warning
    save_scan("scan.h5", counts(0.04))
    save_volume("foam.h5", 0.04 * disc())
    osem(f"{RECON} --mu foam.h5 --accept mu-units")
    assert load("image.h5")[MIDDLE].mean() == pytest.approx(1, rel=0.02)


def test_an_image_of_activity_is_no_map_whatever_its_values() -> None:
    save_volume("activity.h5", WATER * disc(), units="Bq/ml")
    assert "its units are Bq/ml" in refusal(f"{RECON} --mu activity.h5")


def test_a_map_that_ends_in_the_body_is_refused_unless_only_dead_rows_lie_beyond() -> None:
    osem(f"{RECON} --mu mu.h5 --psf 6,0 --active-rows 0:5")
    want = load("image.h5")
    # It ends three tenths of the way into the sixth slice.
    save_volume("short.h5", WATER * disc(rows=5), CORNER - [0, 0, 3], STEPS)
    assert "(30 mm): give a longer map, or --active-rows 0:5" in refusal(f"{RECON} --mu short.h5")
    assert "[coverage" not in osem(f"{RECON} --mu short.h5 --psf 6,0 --active-rows 0:5").stderr
    assert_close(load("image.h5")[:5], want[:5])


def test_a_map_may_end_in_the_air_past_the_body() -> None:
    length = (np.arange(ROWS) < 4)[:, None, None]
    save_scan("scan.h5", counts(WATER) * length, first_row_mm=AXIS.tolist())
    save_volume("short.h5", (WATER * disc() * length)[:5], CORNER, STEPS)
    assert said("--mu short.h5 --active-rows all") == []


def test_arms_clipped_by_a_round_field_draw_one_warning_and_a_clipped_trunk_is_refused() -> None:
    def body(x: Array, y: Array) -> Array:
        return np.asarray((np.hypot(x, y) < 90) | (np.hypot(abs(x) - 80, y - 80) < 22))

    save_ct(body)
    assert said("--ct ct.h5 --energy 140") == []
    save_ct(body, 228)
    (warning,) = said("--ct ct.h5 --energy 140")
    least, most = map(float, re.findall(r"([\d.]+) to ([\d.]+) % of it is clipped", warning)[0])
    # Half of each arm is 5.3 % of the body.
    assert 0 < least < 5.3 < most < 8
    save_ct(body, 160)
    assert "--accept coverage" in refusal(f"{RECON} --ct ct.h5 --energy 140")


def test_a_field_that_is_smaller_than_the_matrix_is_known_by_its_padding() -> None:
    save_ct(lambda x, y: np.where(np.hypot(x, y) < 95, np.hypot(x / 150, y / 60) < 1, -2.024))
    assert "% of it is clipped" in osem(f"{RECON} --ct ct.h5 --energy 140 --accept coverage").stderr


def test_a_grid_that_is_narrower_than_the_body_is_told() -> None:
    save_ct(lambda x, y: np.hypot(x / 140, y / 90) < 1)
    (warning,) = said("--ct ct.h5 --energy 140")
    assert "--size" in warning


def test_the_detector_may_graze_the_body_but_not_pass_through_it() -> None:
    save_ct(lambda x, y: (np.hypot(x, y) < 90) | ((abs(y - 98) < 4) & (abs(x) < 100)))
    assert said("--ct ct.h5 --energy 140 --radius 100") == []
    for radius_mm in (25, 60):
        assert "--accept orbit" in refusal(f"{RECON} --ct ct.h5 --energy 140 --radius {radius_mm}")


def test_a_map_beside_the_activity_is_refused_but_a_halo_of_stray_counts_is_not() -> None:
    save_volume("beside.h5", WATER * disc(40, 70, 40))
    assert "lies outside the map's body" in refusal(f"{RECON} --mu beside.h5")
    save_scan("scan.h5", counts(WATER) + 0.2 * counts(WATER).max())
    assert not any("[coverage]" in line for line in said("--mu mu.h5"))


def test_a_dicom_scan_and_a_finer_ct_series_meet_in_the_patient() -> None:
    from dicom_files import tomo, write, write_series

    hounsfield = 1000 * disc() - 1000 + 900 * disc(25, 45, -20) * np.linspace(0, 1, ROWS)[:, None, None]
    save_volume("ct.h5", hounsfield.round())
    frames = np.round(1000 * projected("--ct ct.h5 --energy 140")).astype(np.uint16).transpose(1, 0, 2)
    write(tomo(frames[None, None, None, None], ANGLES[1], spacing=(SLICE_MM, SIZE_MM)))
    # The series runs from the feet up, and reaches past the scan's rows.
    fine = np.pad(np.kron(hounsfield.round(), np.ones((2, 2, 2)))[::-1], [(4, 4), (0, 0), (0, 0)], "edge")
    write_series("ct", fine, np.array([-126, -126, 7.5]), np.diag([4, 4, 5]))
    log = osem("recon scan.dcm --ct ct --iterations 20 --subsets 4 -o image.h5").stderr
    assert "ct: " not in log.replace("ct: converted from HU to mu at 140 keV", "")
    for x_mm, y_mm in [(45, -20), (-45, -20), (45, 20)]:
        levels = np.average(load("image.h5"), (1, 2), disc(20, x_mm, y_mm))
        assert levels == pytest.approx(1000, rel=0.03)
    assert "input" in refusal("recon scan.dcm --ct ct --force -o scan.dcm")


def test_an_input_is_never_the_output() -> None:
    assert "input" in refusal("recon scan.h5 --mu mu.h5 --force -o mu.h5")
