"""Windows, responses, scatter, dead rows, coupled slices, and images on other grids."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from cylinder import BINS, MIDDLE, ROWS, SIZE_MM, WATER, counts, disc, distance, save_scan, save_volume
from support import PROGRAM, Array, assert_close, attributes, load, osem, refusal

PSF = "--psf 4,0.03"
WINDOWS = [["EM", [[230, 250]]], ["EM", [[190, 230]]], ["EM", [[180, 190]]]]


def image(flags: str, scan: str = "scan.h5") -> Array:
    osem(f"recon {scan} --force -o image.h5 {flags}")
    return load("image.h5")


@pytest.fixture
def windows(folder: None) -> list[Array]:
    """Above, on and below the peak."""
    rng = np.random.default_rng(1)
    stacks = [rng.poisson(mean * counts() + 1).astype(float) for mean in (1, 20, 2)]
    save_scan("scan.h5", *stacks, energy_windows=WINDOWS, nuclide="Lu-177", camera_manufacturer="SIEMENS NM")
    return stacks


def test_a_window_is_chosen_by_number_or_energy_or_is_the_nuclides_own(windows: list[Array]) -> None:
    save_scan("peak.h5", windows[1])
    want = image("", "peak.h5")
    for flags in ("", "--window 2", "--window 208keV"):
        assert np.array_equal(image(f"--scatter none {flags}"), want)
    save_scan("scan.h5", *windows, energy_windows=WINDOWS)
    for flags in ("", "--window 4", "--window 208", "--window 364keV"):
        assert "2: 190-230 keV" in refusal(f"recon scan.h5 -o other.h5 {flags}")


@pytest.mark.parametrize(
    ("flags", "lower", "upper"),
    [
        ("--scatter tew", 2, 1),
        ("--scatter tew --scatter-windows 185keV,1", 2, 1),
        ("--scatter dew", 2, 0),
        ("--scatter dew --scatter-factor 0.25 --scatter-windows 3", 1, 0),
        ("--scatter estimate.h5", 2, 1),
    ],
)
def test_scatter_is_the_additive_term(windows: list[Array], flags: str, lower: int, upper: int) -> None:
    estimate = lower * windows[2] + upper * windows[0]
    save_scan("estimate.h5", estimate)
    save_scan("peak.h5", windows[1], arrays={"additive": estimate})
    assert_close(image(f"--window 2 {flags}"), image("", "peak.h5"))


@pytest.mark.usefixtures("windows")
def test_smoothed_scatter_keeps_the_total_and_is_the_same_for_a_few_slices() -> None:
    rough, smooth = image("--window 2 --scatter tew"), image("--window 2 --scatter tew --scatter-smoothing 20")
    assert smooth.sum() == pytest.approx(rough.sum(), rel=0.01)
    assert distance(smooth, rough) > 0.005
    assert_close(image("--window 2 --scatter tew --scatter-smoothing 20 --slices 3:5"), smooth[3:5])


@pytest.mark.usefixtures("windows")
def test_a_preset_is_its_holes_at_the_windows_energy() -> None:
    preset = image("--window 2 --collimator siemens-melp")
    assert attributes("image.h5").items() >= {"energy_kev": pytest.approx(208, abs=0.5), "psf_mode": "3d"}.items()
    assert np.array_equal(image("--window 2 --holes 2.94,1.14,40.64"), preset)
    assert "suggests --collimator siemens-melp" in osem("recon scan.h5 --window 2 -o none.h5").stderr


@pytest.mark.parametrize(
    ("flags", "fwhm_mm"),
    [("--collimator siemens-melp --energy 208", 12.1), ("--psf 2,0.03", 11.77), ("--measured-lsf lsf.csv", 11.77)],
)
def test_a_point_spreads_alike_over_bins_and_rows(flags: str, fwhm_mm: float) -> None:
    rows = [f"{x},{np.exp(-0.5 * (x / 3.5) ** 2)},{np.exp(-0.5 * (x / 8) ** 2)}" for x in np.arange(-30, 30.1, 0.5)]
    Path("lsf.csv").write_text("\n".join(["position_mm,50,200", *rows]))
    save_scan("scan.h5", counts())
    save_volume("point.h5", np.pad(np.ones((1, 1, 1)), 16))
    osem(f"project point.h5 --like scan.h5 --bin-size 1 --slice-size 1 --radius 100 -o out.h5 {flags}")
    view = load("out.h5", "projections")[:, 0]
    for profile in (view.sum(axis=0), view.sum(axis=1)):
        offsets = np.arange(len(profile)) - (len(profile) - 1) / 2
        assert 2.355 * np.sqrt(profile @ offsets**2) == pytest.approx(fwhm_mm, rel=0.025)


def test_a_cylinder_longer_than_the_crystal_has_no_hot_band() -> None:
    exposed = np.r_[np.zeros(5), 0.4, np.ones(20), 0.6, np.zeros(5)]
    measured = np.random.default_rng(2).poisson(200 * counts(rows=32) * exposed[:, None, None] + 0.01)
    save_scan("scan.h5", measured, from_scanner=1)
    assert "rows 6:26 are used" in osem(f"recon scan.h5 {PSF} -o found.h5").stderr
    profile = load("found.h5")[MIDDLE].mean(axis=(1, 2))
    assert profile[6:26] == pytest.approx(profile[16], rel=0.03)
    assert not profile[np.r_[:6, 26:32]].any()
    whole = image(f"{PSF} --active-rows 6:26 --keep-unmeasured")
    assert np.array_equal(whole[6:26], load("found.h5")[6:26])
    assert whole[5].any()
    continued = image(f"{PSF} --initial found.h5")[MIDDLE].mean(axis=(1, 2))
    assert continued[6:26] == pytest.approx(continued[16], rel=0.03)
    assert image(f"{PSF} --active-rows all")[MIDDLE].mean(axis=(1, 2)).max() > 1.1 * profile[16]


def test_some_of_the_coupled_slices_are_those_of_the_whole_in_their_place() -> None:
    save_scan("scan.h5", counts() * np.arange(1, ROWS + 1)[:, None, None], first_row_mm=[0, 0, 100])
    save_volume("disc.h5", disc() * np.arange(1, ROWS + 1)[:, None, None])
    for command, name in [
        ("project disc.h5 --like scan.h5", "projections"),
        ("backproject scan.h5", "image"),
        ("recon scan.h5", "image"),
    ]:
        osem(f"{command} {PSF} --force -o whole.h5")
        osem(f"{command} {PSF} --force -o part.h5 --slices 2:5")
        assert np.array_equal(load("part.h5", name), load("whole.h5", name)[2:5])
    assert load("part.h5", "affine_lps_mm")[:3, 3] == pytest.approx([-124, -124, 80])


def test_a_single_slice_loses_no_counts_to_other_rows() -> None:
    save_scan("scan.h5", counts(rows=1))
    assert image(PSF).sum() == pytest.approx(disc(rows=1).sum(), rel=0.01)


@pytest.mark.parametrize(
    ("flags", "shown"),
    [("--sample 3", "3 of 17 slices: 6:9"), ("", "17 of 17"), ("--psf-mode 2d --sample 2", "2 of 8 slices")],
)
def test_validate_checks_attenuated_and_coupled_slices(flags: str, shown: str, backend: str) -> None:
    slope = np.arange(1, ROWS + 1)[:, None, None] / ROWS
    save_scan("scan.h5", counts(WATER) * slope)
    save_volume("mu.h5", WATER * disc() * slope)
    report = osem(
        f"validate scan.h5 {PSF} --mu mu.h5 --iterations 4 --active-rows 1:8 --backend {backend} {flags}"
    ).stdout
    assert shown in report
    errors = [float(error) for error in re.findall(r"(\S+) +pass", report)]
    assert len(errors) == 4
    assert 0 < max(errors) <= 1e-4


def test_an_image_on_another_grid_is_resampled_to_compare_and_to_start_from() -> None:
    save_scan("scan.h5", counts(), first_row_mm=[5, 5, 100])
    osem(f"recon scan.h5 {PSF} --iterations 3 -o three.h5")
    osem(f"recon scan.h5 {PSF} --iterations 2 -o fine.nii.gz --size {2 * BINS} --voxel-size {SIZE_MM / 2}")
    assert "resampled" in osem("compare fine.nii.gz three.h5 --tolerance 0.15").stderr
    assert distance(image(f"{PSF} --iterations 1 --initial fine.nii.gz"), load("three.h5")) < 0.03
    assert distance(image(f"{PSF} --iterations 1"), load("three.h5")) > 0.15


def test_the_preview_has_the_head_at_the_top_whichever_way_the_slices_run() -> None:
    values = disc(40, rows=15) * np.r_[2, np.zeros(5), 9, 20, 9, np.zeros(6)][:, None, None]
    pictures = []
    for slices, step_mm in [(values, -10), (values[::-1], 10), (values, 10)]:
        save_volume("image.h5", slices, [0, 0, 0], [8, 8, step_mm])
        osem("convert image.h5 -o image.nii --preview image.png --force")
        pictures.append(Path("image.png").read_bytes().split(b"tEXt")[0])
    assert pictures[0] == pictures[1] != pictures[2]


@pytest.mark.usefixtures("windows")
@pytest.mark.parametrize("name", ["scan.h5", "Anna's $(scan) 1.h5", "-scan.h5"])
def test_info_prints_a_command_that_runs(name: str) -> None:
    Path("scan.h5").rename(name)
    shown = osem("info --", name).stdout
    assert "window 2               190-230 keV, EM" in shown
    assert "0 to 345 degrees in steps of 15, ccw" in shown
    words = shlex.split(shown.splitlines()[-1])
    assert Path(words[2]) == Path(name)
    assert " ".join(words[3:9]) == "--window 208keV --collimator siemens-melp --scatter tew"
    assert words[0] == PROGRAM.name
    osem("", *words[1:])
    assert Path("image.nii.gz").exists()


@pytest.mark.usefixtures("windows")
@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--collimator lehr", "ge-lehr"),
        ("--collimator ge-lehr --psf 1,0", "--psf and --collimator"),
        ("--collimator ge-lehr --modality pet", "no collimator"),
        ("--holes 1,2", "DIAMETER,SEPTUM,LENGTH"),
        ("--intrinsic-fwhm 3", "--collimator"),
        ("--mu-shift 1,2,3", "--mu or --ct"),
        ("--mu a.h5 --ct b", "--mu and --ct"),
        ("--scatter none --scatter-windows 3,1", "--scatter tew"),
        ("--scatter tew --scatter-factor 1", "--scatter dew"),
        ("--scatter scan.h5", "3 energy windows"),
        ("--active-rows 2:9", "0:8"),
        ("--time-slot 2", "--time-slot is 2"),
        ("--decay-to start", "--calibration"),
        ("--calibration 9", "--view-time"),
        ("--calibration 9 --view-time 9 --decay-to 09:30", "--decay-to start"),
        ("--calibration 9 --view-time 9 --decay-to noon", "09:30"),
    ],
)
def test_flags_that_do_not_fit_are_refused_with_the_remedy(flags: str, cause: str) -> None:
    assert cause in refusal(f"recon scan.h5 --window 2 -o image.h5 {flags}")
