"""What the file says of its photons and its collimator, and what osem makes of that."""

from typing import Any

import numpy as np
import pytest
from cylinder import BINS, MIDDLE, SIZE_MM, counts, disc, save_scan, save_volume
from support import attributes, load, osem, refusal

RECON = "recon scan.h5 --iterations 1 --subsets 4 --force -o image.h5"
TECHNETIUM = {"nuclide": "Tc-99m", "energy_windows": [["peak", [[126, 154]]]]}
# In 1/cm, by keV. Bone is ICRP's cortical bone.
WATER = {30: 0.3756, 60: 0.2059, 80: 0.1837, 100: 0.1707, 200: 0.1370, 300: 0.1186}
BONE = {60: 0.5739, 80: 0.4108, 100: 0.3441, 200: 0.2447}


def scan_of(*windows: tuple[Any, ...], **more: Any) -> None:
    listed = [[name, list(ranges)] for name, *ranges in windows]
    save_scan("scan.h5", *[counts()] * len(windows), energy_windows=listed, **more)


def settings(flags: str = "") -> dict[str, Any]:
    osem(f"{RECON} {flags}")
    return attributes("image.h5")


def mu_of(hounsfield: float, flags: str = "", **more: Any) -> float:
    """From what a point on the axis keeps of its counts, in a square of that CT number."""
    inside = np.pad(np.ones((8, 25, 25)), [(0, 0), (4, 4), (4, 4)])
    save_volume("ct.h5", inside * (hounsfield + 1000) - 1000, **more)
    save_volume("point.h5", np.pad(np.ones((8, 1, 1)), [(0, 0), (BINS // 2,) * 2, (BINS // 2,) * 2]))
    osem(f"project point.h5 --like scan.h5 --ct ct.h5 --force -o out.h5 {flags}")
    return float(-np.log(load("out.h5", "projections")[0, 0].sum()) / (12.5 * SIZE_MM / 10))


@pytest.mark.parametrize(("hounsfield", "kev"), [(0, 30), (0, 300), (-700, 80)])
def test_soft_tissue_is_water_of_its_density_at_any_energy(hounsfield: int, kev: int) -> None:
    save_scan("scan.h5", counts())
    assert mu_of(hounsfield, f"--energy {kev}") == pytest.approx(WATER[kev] * (1 + hounsfield / 1000), rel=0.003)


@pytest.mark.parametrize(("kvp", "ct_kev"), [(76.4, 60), (125, 80)])
def test_cortical_bone_has_its_own_mu_whatever_the_tubes_voltage(kvp: float, ct_kev: int) -> None:
    save_scan("scan.h5", counts())
    hounsfield = 1000 * (BONE[ct_kev] / WATER[ct_kev] - 1)
    for kev in (100, 200):
        assert mu_of(hounsfield, f"--energy {kev}", tube_kvp=kvp) == pytest.approx(BONE[kev], rel=0.003)


def test_a_window_of_three_lines_is_attenuated_as_their_sum() -> None:
    # Ga-67's yields, times the chance of an interaction in 9.5 mm of NaI; and water's mu at 93, 185 and 300 keV.
    shares, mus = np.array([0.424 * 1.0, 0.212 * 0.73, 0.168 * 0.44]), [0.1745, 0.1407, 0.1186]
    summed = sum(share * counts(mu) for share, mu in zip(shares / shares.sum(), mus, strict=True))
    save_scan("scan.h5", summed, nuclide="Ga-67", energy_windows=[["all", [[84, 102], [166, 203], [270, 330]]]])
    save_volume("ct.h5", 1000 * disc() - 1000)
    osem("recon scan.h5 --iterations 20 --subsets 4 --ct ct.h5 -o image.h5")
    assert load("image.h5")[MIDDLE].mean() == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(
    ("nuclide", "windows", "number", "kev"),
    [
        ("I-131", [("low", [290, 327]), ("", [328, 400])], 2, 364.5),
        # Bi-213's 440.5 keV, and a little of Tl-209's 465.
        ("Ac-225", [("", [196, 240]), ("", [396, 484]), ("", [60, 100])], 2, 442.1),
        ("Lu-177", [("", [102, 124]), ("", [90, 101])], 1, 112.9),
        ("Re-188", [("", [125, 142]), ("I123", [143, 175])], 2, 155),
        ("Tc-99m", [("I123", [143, 175])], 1, 159),
    ],
)
def test_the_default_window_is_the_photopeak_of_its_own_nuclide(
    nuclide: str, windows: list[Any], number: int, kev: float
) -> None:
    scan_of(*windows, nuclide=nuclide)
    chosen = settings("--collimator ge-hegp --scatter none")
    assert (chosen["window"], chosen["energy_kev"]) == (number, pytest.approx(kev, abs=0.1))


@pytest.mark.parametrize("second", [("Tl201", [63, 78]), ("narrow", [133, 147])])
def test_two_nuclides_or_two_windows_on_one_peak_are_left_to_the_user(second: tuple[Any, ...]) -> None:
    scan_of(("", [126, 154]), second, nuclide="Tc-99m")
    assert "choose one with --window" in refusal(RECON)


@pytest.mark.parametrize(
    ("maker", "model", "name", "preset"),
    [
        ("GE Healthcare", "Tandem_870_DR", "MEGP", "ge-megp"),
        ("SIEMENS NM", "e.cam", "HE", "siemens-he-ecam"),
        ("Philips", "BrightView XCT", "Low Energy General Purpose", "philips-legp"),
        ("", "AnyScan SC", "LEUHR", "mediso-leuhr"),
        ("GE MEDICAL SYSTEMS", "Ventri", "LEHR", None),
        ("SIEMENS NM", "Encore2", "@123", None),
    ],
)
def test_a_collimator_is_applied_unasked_only_if_the_file_identifies_it(
    maker: str, model: str, name: str, preset: str | None
) -> None:
    save_scan("scan.h5", counts(), camera_manufacturer=maker, camera_model=model, camera_collimator=name, **TECHNETIUM)
    assert settings().get("collimator") == preset


def test_the_files_holes_are_the_default_which_other_flags_change_or_decline() -> None:
    save_scan("scan.h5", counts(), camera_holes_mm=[1.452, 0.2, 24.0], **TECHNETIUM)
    flags = "--intrinsic-fwhm 5 --psf-mode 2d"
    assert settings(flags).items() >= {"collimator": "siemens-leap", "psf_mode": "2d"}.items()
    unasked = load("image.h5")
    assert "[response]" not in osem(f"{RECON} {flags} --collimator siemens-leap").stderr
    assert np.array_equal(load("image.h5"), unasked)
    assert "holes_mm" not in settings("--collimator none")
    assert "is 9.1 mm, but ge-lehr is followed, with 7.4 mm" in osem(f"{RECON} --collimator ge-lehr").stderr
    save_scan("scan.h5", counts(), camera_holes_mm=[1.7, 0.2, 30])
    assert all(flag in refusal(RECON) for flag in ("--energy", "--collimator none"))


def test_thin_septa_at_a_high_energy_draw_a_warning_but_not_for_iodine_123() -> None:
    save_scan("scan.h5", counts())
    assert "19 % of the photons cross a septum" in osem(f"{RECON} --collimator siemens-lehr --energy 208").stderr
    assert "[response]" not in osem(f"{RECON} --collimator siemens-lehr --energy 159").stderr


@pytest.mark.parametrize(
    "flags", ["--holes 0.4,0.2,5.97", "--holes 1.5,0.2,35 --intrinsic-fwhm 0.9", "--psf 0.15,0.02"]
)
def test_lengths_in_cm_are_refused_but_on_a_camera_for_mice(flags: str) -> None:
    save_scan("scan.h5", counts(), **TECHNETIUM)
    assert "not cm" in refusal(f"{RECON} {flags}")
    save_scan("scan.h5", counts(), bin_size_mm=1.0, slice_size_mm=1.0, **TECHNETIUM)
    assert "[response]" not in osem(f"{RECON} {flags} --radius 25").stderr
