"""The checks on a scan's geometry and counts, and its dead rows and views."""

import re
from typing import Any

import h5py
import numpy as np
import pytest
from support import Array, load, osem, refusal, save

ROWS, VIEWS, BINS, SIZE_MM = 16, 48, 40, 7.0
ANGLES = 25 + 7.5 * np.arange(VIEWS)
HALF = VIEWS // 2
RECON = "recon scan.h5 -o image.h5 --force --psf 3,0 --psf-mode 2d --iterations 3 --subsets 4 --threads 1"
# x, y, row and sigma in mm, and counts a view.
ORGANS = [(-40, 30, 4.5, 14, 9000), (55, -10, 9, 9, 5000)]


def expected(
    angles: Array = ANGLES, mu: float = 0.015, off_bins: float = 0, body: float = 0.06, organs: Any = ORGANS
) -> Array:
    """Round organs in a warm cylinder of water with a radius of 100 mm, as [rows, views, bins]."""
    turn = np.radians(angles)[:, None]
    across = (np.arange(BINS) - (BINS - 1) / 2 - off_bins) * SIZE_MM
    chord = 2 * np.sqrt(np.maximum(0, 100**2 - across**2))
    counts = body * (-np.expm1(-mu * chord) / mu if mu else chord) * np.ones((ROWS, len(angles), 1))
    for x, y, row, sigma, total in organs:
        side, forward = -x * np.cos(turn) + y * np.sin(turn), x * np.sin(turn) + y * np.cos(turn)
        seen = np.exp(-mu * (np.sqrt(100**2 - side**2) - forward) - (across - side) ** 2 / (2 * sigma**2))
        along = np.exp(-(((np.arange(ROWS) - row) * SIZE_MM / sigma) ** 2) / 2)[:, None, None]
        counts += total * SIZE_MM**2 / (2 * np.pi * sigma**2) * along * seen
    return np.asarray(counts)


def noisy(counts: Array) -> Array:
    return np.random.default_rng(5).poisson(counts).astype(np.float64)


def save_scan(counts: Array, angles: Array = ANGLES, radius: float = 180, size: float = SIZE_MM, **more: Array) -> None:
    geometry = {"angles_deg": angles, "radius_mm": np.full(len(angles), float(radius))}
    save("scan.h5", {"projections": counts} | geometry | more, {"bin_size_mm": size, "slice_size_mm": size})


def warnings(flags: str = "", command: str = RECON) -> str:
    return osem(f"{command} --quiet {flags}").stderr


def number(pattern: str, words: str) -> float:
    found = re.search(pattern, words)
    assert found, words
    return float(found[1])


@pytest.mark.parametrize("views", [VIEWS, HALF])
@pytest.mark.parametrize(
    "counts",
    [
        noisy(expected()),
        noisy(expected() / 300),
        expected(mu=0.02) * 1e-13,
        expected(body=0, organs=[(70, 0, 8, 4, 900), (-70, 0, 8, 4, 900)]),
        noisy(expected())[:, :, 10:30],
    ],
    ids=["clinical", "sparse", "simulated", "two points", "truncated"],
)
def test_a_sound_scan_draws_no_warning(counts: Array, views: int) -> None:
    save_scan(counts[:, :views], ANGLES[:views])
    assert warnings("--size 40", RECON.replace("--iterations 3 --subsets 4", "--iterations 12 --subsets 1")) == ""


@pytest.mark.parametrize(
    ("geometry", "words", "name"),
    [
        ({"angles": np.radians(ANGLES) - np.pi}, "radians", "angles"),
        ({"angles": np.full(VIEWS, 90.0)}, "all 48 views are 90", "angles"),
        ({"angles": ANGLES / 4}, "cover 90 of", "angles"),
        ({"radius": 18}, "inside activity", "orbit"),
        ({"radius": 0.18}, "not in cm or m", "orbit"),
        ({"radius": 1800}, "further than a camera", "orbit"),
        ({"size": 0.7}, "28 mm wide", "pixel-size"),
    ],
)
def test_geometry_in_other_units_is_refused(geometry: dict[str, Any], words: str, name: str) -> None:
    save_scan(noisy(expected()), **geometry)
    assert re.search(f"{words}.*--accept {name}", refusal(RECON))


def test_a_small_animal_camera_is_no_slip_of_units() -> None:
    save_scan(noisy(expected()), radius=25, size=0.8)
    assert warnings(command=RECON.replace("3,0", "0.4,0")) == ""


@pytest.mark.parametrize(("ceiling", "slope"), [(255, 1), (32767, 1), (65535, 0.37)])
def test_saturated_bins_are_refused_and_counted(ceiling: int, slope: float) -> None:
    counts = noisy(expected() * 1.6 * ceiling / expected().max())
    save_scan(slope * np.minimum(counts, ceiling))
    assert f"{np.sum(counts >= ceiling)} bins are saturated at {ceiling}" in refusal(RECON)
    assert "[saturation, accepted]" in warnings("--accept saturation")
    save_scan(slope * np.rint(counts * ceiling / counts.max()))
    assert warnings() == ""


def test_noisy_counts_are_refused_at_any_ceiling_but_a_noiseless_plateau_is_not() -> None:
    save_scan(np.minimum(noisy(expected() * 14000 / expected().max()), 9000))
    assert "saturated at 9000" in refusal(RECON)
    save_scan(np.rint(np.minimum(expected(mu=0, organs=[]) * 100, 1000)))
    assert "saturated" not in warnings()


def test_counts_that_overflowed_signed_integers_are_refused() -> None:
    save_scan(noisy(expected() * 50000 / expected().max()).astype(np.uint16).view(np.int16))
    assert "become negative" in refusal(RECON)


def test_a_whole_turn_that_is_listed_as_a_half_is_refused() -> None:
    save_scan(noisy(expected(mu=0.005)))
    assert "give --arc 360" in refusal(f"{RECON} --arc 180")


def test_a_grid_that_cuts_the_activity_is_refused() -> None:
    save_scan(noisy(expected(body=0.6)))
    assert warnings("--size 30") == ""
    assert "beside the grid" in warnings("--size 24")
    assert "beside the grid" in refusal(f"{RECON} --size 14")


def test_counts_that_wrapped_round_are_refused() -> None:
    save_scan(noisy(expected() * 90000 / expected().max()) % 65536)
    assert "overflow at 65535" in refusal(RECON)


@pytest.mark.parametrize(
    ("views", "share", "cause"),
    [
        (np.s_[5:8], 0, "no counts in views 5:8"),
        (np.s_[HALF:], 0.002, "no counts in views 24:48"),
        (np.s_[-1:], 0.4, "part of the counts in view 47"),
    ],
)
def test_views_that_were_not_counted_are_left_out(views: slice, share: float, cause: str) -> None:
    counts = expected(mu=0)
    whole = counts.sum() / VIEWS
    counts[:, views] *= share
    save_scan(noisy(counts) * 1e-9)
    assert cause in warnings()
    assert load("image.h5").sum() == pytest.approx(whole * 1e-9, rel=0.01)


def test_views_that_a_source_has_left_are_not_dead() -> None:
    counts = noisy(expected(mu=0, body=0, organs=[(0, 95, 8, 3, 900)]))[:, :, 9:31]
    assert (counts.sum(axis=(0, 2)) == 0).any()
    save_scan(counts)
    assert "dead" not in warnings("--size 40")


def test_a_head_of_less_sensitivity_is_refused_unless_the_file_gives_its_factor() -> None:
    factors = np.ones((ROWS, VIEWS, BINS))
    factors[:, HALF:] = 2
    counts = noisy(expected() / factors)
    save_scan(counts)
    assert number(r"views 24:48 count only (\d+) %", refusal(RECON)) == pytest.approx(50, abs=3)
    factors[:, :, 11], counts[:, :, 11] = 0, 65535
    save_scan(counts, slice_normalization=factors)
    assert warnings() == ""


@pytest.mark.parametrize(("strays", "rows"), [(0, "0:16"), (2, "3:13")])
def test_an_abrupt_end_is_the_crystals_only_if_it_cuts_the_background(strays: float, rows: str) -> None:
    exposure = np.array([0, 0, 0.4, *[1] * 10, 0.6, 0, 0])[:, None, None]
    save_scan(noisy((expected(body=1, organs=[]) + strays) * exposure))
    log = osem(f"{RECON} --active-rows auto").stderr
    assert f"only rows {rows} of 16" in log if strays else f"rows {rows} are used" in log
    assert ("warning" in log) == (not strays)


def test_an_additive_term_above_the_counts_is_refused() -> None:
    save_scan(expected(), additive=1.25 * expected())
    assert "/additive is 125 % of the counts" in refusal(RECON)


@pytest.mark.parametrize(("angles", "mu"), [(ANGLES, 0.015), (360 / 45 * np.arange(45), 0.015), (ANGLES / 2, 0)])
def test_a_wrong_centre_is_refused_with_the_right_one(angles: Array, mu: float) -> None:
    save_scan(noisy(expected(angles, mu, off_bins=-2.3)), angles)
    centre = number(r"--centre ([\d.]+)", refusal(RECON))
    assert centre == pytest.approx(19.5 - 2.3, abs=0.2)
    assert warnings(f"--centre {centre}") == ""


def test_a_centre_half_a_bin_off_draws_a_warning() -> None:
    save_scan(noisy(expected(off_bins=0.5)))
    assert number(r"--centre ([\d.]+) \[centre\]", warnings()) == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize(
    ("second_head", "words"),
    [
        (expected()[:, HALF:, ::-1], "frames are mirrored"),
        (expected()[::-1, HALF:], "upside down"),
        (expected(ANGLES[HALF] - 7.5 * np.arange(HALF)), "direction of rotation"),
        (expected(ANGLES[HALF:] - 90), "start angle"),
    ],
)
def test_a_head_that_disagrees_with_the_other_is_refused(second_head: Array, words: str) -> None:
    save_scan(noisy(np.concatenate([expected()[:, :HALF], second_head], axis=1)))
    assert re.search(f"{words}.*--accept opposite-views", refusal(f"{RECON} --accept dead-views"))


def test_a_second_head_listed_as_a_second_turn_is_refused() -> None:
    save_scan(noisy(expected(np.r_[ANGLES[::2], ANGLES[::2] + 180])), np.r_[ANGLES[::2], ANGLES[::2] + 360])
    assert "opposite head" in refusal(RECON)


@pytest.mark.parametrize(
    ("rows_moved", "words"),
    [(1.5 * (np.arange(HALF) > 9), "jump.*views 9 and 10"), (np.linspace(0, 1.65, HALF), "drift")],
)
def test_axial_motion_draws_a_warning_with_its_size(rows_moved: Array, words: str) -> None:
    views = [expected(ANGLES[[view]], organs=[(20, 30, 6 + rows, 12, 30000)]) for view, rows in enumerate(rows_moved)]
    save_scan(noisy(np.concatenate(views, axis=1)), ANGLES[:HALF])
    log = warnings()
    assert re.search(words, log)
    assert number(r"by ([\d.]+) mm", log) == pytest.approx(1.5 * SIZE_MM, abs=1.5)


def test_tables_that_cannot_explain_the_counts_are_named_and_few_updates_are_not() -> None:
    save_scan(noisy(expected(mu=0, body=0.01, organs=ORGANS[1:])))
    osem("tables scan.h5 --psf 3,0.01 -o tables.h5")
    recon = "recon scan.h5 --tables tables.h5 -o image.h5 --force --threads 1"
    for flags in ("--iterations 1 --subsets 1", "--iterations 2 --subsets 1", "--iterations 4 --subsets 4"):
        assert warnings(flags, recon) == ""
    with h5py.File("tables.h5", "a") as file:
        for name in "US":
            file[name][...] = file[name][()][np.random.default_rng(1).permutation(VIEWS)]
    assert re.search("does not explain.*--accept fit", refusal(f"{recon} --iterations 4 --subsets 4"))


def test_noise_on_a_uniform_cylinder_is_no_upside_down_head() -> None:
    rng = np.random.default_rng(2)
    flat = expected(body=2, organs=[])[:8]
    for _ in range(40):
        save_scan(rng.poisson(flat))
        assert "upside down" not in osem("info scan.h5").stderr
