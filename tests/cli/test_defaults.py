"""With tables from geometry and no further flag, the image has the right values."""

from pathlib import Path

import numpy as np
import pytest
from cylinder import BINS, MIDDLE, ROWS, SIZE_MM, SLICE_MM, VIEWS, counts, disc, distance, save_scan, save_volume
from support import attributes, load, osem, refusal

RECON = "recon scan.h5 --force -o image.h5"
PEAK, LOWER, UPPER = ["peak", [[143, 175]]], ["lower", [[135, 143]]], ["upper", [[175, 183]]]


def test_about_a_hundred_updates_are_made_with_the_subsets_that_the_counts_bear() -> None:
    save_scan("scan.h5", 50 * counts())
    for flags, iterations, subsets in ("", 50, 2), ("--subsets 8", 12, 8), ("--iterations 3", 3, 2):
        osem(f"{RECON} {flags}")
        assert (attributes("image.h5")["iterations"], attributes("image.h5")["subsets"]) == (iterations, subsets)
    sparse = np.random.default_rng(1).poisson(0.03 * counts())
    save_scan("scan.h5", 7.5 * sparse)
    osem(RECON)
    assert (attributes("image.h5")["iterations"], attributes("image.h5")["subsets"]) == (100, 1)
    assert load("image.h5").sum() == pytest.approx(7.5 * sparse.sum() / VIEWS, rel=0.01)


@pytest.mark.parametrize("scale", [3e-15, 7e11])
@pytest.mark.parametrize(
    "flags", ["", "--algorithm bsrem --beta 0.2", "--algorithm osl --beta 0.02", "--algorithm map --beta 0.2"]
)
def test_the_result_is_in_proportion_to_the_counts(backend: str, scale: float, flags: str) -> None:
    images = []
    for factor in 1, scale:
        save_scan("scan.h5", factor * (counts() + 3), arrays={"additive": factor * (0 * counts() + 3)})
        osem(f"{RECON} --iterations 3 --backend {backend} {flags}")
        images.append(load("image.h5").astype(float) / factor)
    assert distance(images[1], images[0]) < 1e-4


@pytest.mark.parametrize(("windows", "method"), [([UPPER, PEAK, LOWER], "tew"), ([LOWER, PEAK], "dew")])
def test_scatter_comes_from_the_windows_that_the_file_has(windows: list[list[object]], method: str) -> None:
    scatter = 0 * counts() + 400
    side = scatter / 4 * (1 if method == "tew" else 2)
    stacks = [100 * counts() + scatter if window == PEAK else side for window in windows]
    save_scan("scan.h5", *stacks, energy_windows=windows, nuclide="I-123")
    osem(RECON)
    assert attributes("image.h5")["scatter"] == method
    assert load("image.h5")[MIDDLE].mean() == pytest.approx(100, rel=0.01)
    osem(f"{RECON} --scatter none --iterations 4")
    assert "scatter" not in attributes("image.h5")
    assert load("image.h5")[MIDDLE].mean() > 105


def test_another_nuclides_photopeak_is_no_scatter_window() -> None:
    windows = [["Tc99m", [[126, 146]]], ["I123", [[148, 175]]]]
    save_scan("scan.h5", 300 * counts(), 100 * counts(), energy_windows=windows)
    osem(f"{RECON} --window 2 --iterations 10")
    assert load("image.h5")[MIDDLE].mean() == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("uniformity", [0, 0.05])
def test_sparse_scatter_windows_are_smoothed_until_they_bias_nothing(uniformity: float) -> None:
    rng = np.random.default_rng(2)
    primary = 0.2 * counts(rows=24)
    drawn = np.array([rng.poisson(primary + 2), *rng.poisson(0.5, (2, *primary.shape))])
    peak, lower, upper = drawn * rng.normal(1, uniformity, drawn.shape)
    save_scan("scan.h5", peak, lower, upper, energy_windows=[PEAK, LOWER, UPPER], nuclide="I-123")
    save_scan("known.h5", peak, arrays={"additive": 0 * primary + 2})
    osem("recon known.h5 -o exact.h5")
    osem(RECON)
    assert load("image.h5").sum() == pytest.approx(load("exact.h5").sum(), rel=0.03)
    osem(f"{RECON} --scatter-smoothing 0")
    assert load("image.h5").sum() > 1.1 * load("exact.h5").sum()


def test_each_scatter_window_may_be_a_file_beside_a_config() -> None:
    Path("study").mkdir()
    save_scan("study/scan.h5", 100 * counts() + 400, energy_windows=[PEAK])
    save_scan("study/low.h5", 0 * counts() + 150, energy_windows=[LOWER])
    save_scan("study/up.h5", 0 * counts() + 50, energy_windows=[UPPER])
    Path("study/run.toml").write_text('scan = "scan.h5"\nscatter-windows = ["low.h5", "up.h5"]\n')
    osem("recon --config study/run.toml -o image.h5")
    assert load("image.h5")[MIDDLE].mean() == pytest.approx(100, rel=0.01)
    Path("again.toml").write_text(osem("info image.h5 --as-config").stdout)
    osem("recon --config again.toml -o again.h5")
    assert np.array_equal(load("again.h5"), load("image.h5"))
    assert "input" in refusal("recon --config again.toml --force -o study/low.h5")


@pytest.mark.parametrize(("voxel_mm", "side"), [(5, 52), (16, 16)])
def test_the_grid_covers_the_detector_at_any_voxel_size(voxel_mm: float, side: int) -> None:
    save_scan("scan.h5", counts(rows=1))
    osem(f"{RECON} --voxel-size {voxel_mm} --iterations 4")
    assert load("image.h5").shape == (1, side, side)


def test_a_body_that_goes_on_past_the_rows_is_uniform_to_its_ends(backend: str) -> None:
    save_scan("scan.h5", 100 * counts())
    osem(f"{RECON} --psf 5,0.02 --subsets 6 --iterations 10 --backend {backend}")
    levels = load("image.h5")[MIDDLE].mean(axis=(1, 2))
    assert levels == pytest.approx(np.full(ROWS, levels[ROWS // 2]), rel=0.02)


def test_a_projected_image_comes_back_to_its_end_slices() -> None:
    save_scan("like.h5", counts())
    save_volume("body.h5", 100 * disc(), voxel_size_mm=SIZE_MM, slice_size_mm=SLICE_MM)
    osem("project body.h5 --like like.h5 --psf 5,0.02 -o scan.h5")
    osem(f"{RECON} --psf 5,0.02 --subsets 6")
    assert load("image.h5")[MIDDLE].mean(axis=(1, 2)) == pytest.approx(np.full(ROWS, 100), rel=0.03)


@pytest.mark.parametrize("flags", ["--psf 3,0.01", "--psf 3,0.01 --psf-mode 2d"])
@pytest.mark.parametrize("slices", [slice(0, 3), slice(9, 11)])
def test_slices_of_a_filtered_run_are_those_of_the_whole_run(flags: str, slices: slice) -> None:
    save_scan("scan.h5", counts(rows=20) * (2 + np.sin(np.arange(20)))[:, None, None])
    command = f"recon scan.h5 {flags} --iterations 2 --filter 22"
    osem(f"{command} -o all.h5")
    osem(f"{command} --slices {slices.start}:{slices.stop} -o part.h5")
    assert np.array_equal(load("part.h5"), load("all.h5")[slices])


def test_a_small_region_keeps_its_volume_on_a_coarse_grid() -> None:
    save_scan("scan.h5", 100 * counts(), first_row_mm=[0, 0, 30])
    save_volume("labels.h5", np.ones((5, 7, 9), "u1"), origin=[3.3, -8.1, 2.2], steps=[1, 1, 1.5])
    osem(f"{RECON} --iterations 10 --roi labels.h5 --roi-csv roi.csv")
    row = np.genfromtxt("roi.csv", delimiter=",", names=True)
    assert row["volume_ml"] == pytest.approx(5 * 7 * 9 * 1.5 / 1000, rel=1e-5)
    assert row["mean"] == pytest.approx(100, rel=0.02)


def test_activity_needs_attenuation_or_the_word_that_there_is_none() -> None:
    save_scan("scan.h5", counts(), arrays={"view_duration_s": np.full(VIEWS, 10.0)})
    command = f"{RECON} --iterations 1 --calibration 50"
    assert "--accept attenuation" in refusal(command)
    osem(f"{command} --accept attenuation")
    assert "[attenuation, accepted]" in attributes("image.h5")["warnings"]
    assert "attenuation" not in osem(f"{command} --mu none").stderr
    assert "mu-units" in refusal(f"{command} --accept everything")


def test_what_the_camera_corrected_is_not_corrected_again() -> None:
    corrected = '{"CorrectedImage": "SCAT\\\\ATTN"}'
    arrays = {"view_duration_s": np.full(VIEWS, 10.0)}
    side = 0 * counts() + 9
    study = {"energy_windows": [PEAK, LOWER], "nuclide": "I-123", "dicom_attributes": corrected}
    save_scan("scan.h5", 100 * counts(), side, arrays=arrays, **study)
    save_volume("mu.h5", 0.147 * disc())
    osem(f"{RECON} --iterations 1 --calibration 50")
    assert "scatter" not in attributes("image.h5")
    assert "for scatter already" in refusal(f"{RECON} --scatter dew")
    assert "for attenuation already" in refusal(f"{RECON} --mu mu.h5")


def test_info_lists_the_checks_and_stops_for_none() -> None:
    save_scan("scan.h5", counts(), arrays={"angles_deg": np.linspace(0, 6, VIEWS)})
    shown = osem("info scan.h5")
    rows = dict(line.split(maxsplit=1) for line in shown.stdout.split("checks\n")[1].splitlines()[:-2])
    assert rows["angles"] == "recon refuses it" and rows["saturation"].startswith("passed")
    assert "radians" in shown.stderr and str(BINS) in shown.stdout
