"""From counts to Bq/ml: a cylinder of known concentration, counted as a camera would."""

from pathlib import Path

import numpy as np
import pytest
from cylinder import ANGLES, MIDDLE, SIZE_MM, SLICE_MM, VIEWS, WATER, counts, disc, save_scan, save_volume
from support import Array, assert_close, attributes, load, osem, refusal, save

BQ_PER_ML, CPS_PER_MBQ, SECONDS = 50_000, 90, 20.0
# Counts a second from one voxel, in air.
RATE = BQ_PER_ML * SIZE_MM**2 * SLICE_MM / 1000 / 1e6 * CPS_PER_MBQ
RECON = f"recon scan.h5 --iterations 20 --subsets 4 --calibration {CPS_PER_MBQ} --force -o image.h5"
EVEN = {"view_duration_s": np.full(VIEWS, SECONDS)}


def concentration(flags: str = "") -> Array:
    osem(f"{RECON} {flags}", *([] if "--mu" in flags else ["--mu", "none"]))
    assert attributes("image.h5")["units"] == "Bq/ml"
    return load("image.h5")


def test_an_attenuated_cylinder_gives_its_concentration_on_any_grid() -> None:
    save_scan("scan.h5", RATE * SECONDS * counts(WATER), arrays=EVEN, heads=2)
    save_volume("mu.h5", WATER * disc(), voxel_size_mm=SIZE_MM, slice_size_mm=SLICE_MM)
    assert concentration("--mu mu.h5")[MIDDLE].mean() == pytest.approx(BQ_PER_ML, rel=0.01)
    assert concentration("--mu mu.h5 --size 64 --voxel-size 4")[:, 22:42, 22:42].mean() == pytest.approx(
        BQ_PER_ML, rel=0.01
    )


def test_unequal_view_times_and_the_tables_scale_change_nothing() -> None:
    save_scan("scan.h5", RATE * SECONDS * counts())
    want = concentration(f"--view-time {SECONDS}")
    seconds = np.linspace(5, 50, VIEWS)
    save_scan("scan.h5", RATE * seconds[:, None] * counts(), arrays={"view_duration_s": seconds})
    assert concentration()[MIDDLE] == pytest.approx(want[MIDDLE], rel=0.01)
    want = concentration()
    osem("tables scan.h5 -o built.h5")
    tables = {name: load("built.h5", name) for name in ("U", "S", "LSF", "normalization")}
    save("tables.h5", tables | {"LSF": 6 * tables["LSF"], "normalization": 2 * tables["normalization"]})
    assert "--voxel-size" in refusal(f"{RECON} --tables tables.h5")
    assert_close(concentration(f"--tables tables.h5 --voxel-size {SIZE_MM}"), want)


def test_a_pet_scanners_sensitivity_is_that_of_all_its_views() -> None:
    save_scan("scan.h5", RATE * SECONDS / VIEWS * counts(), arrays={"angles_deg": ANGLES / 2}, modality="PET")
    assert concentration(f"--view-time {SECONDS}")[MIDDLE].mean() == pytest.approx(BQ_PER_ML, rel=0.01)


@pytest.mark.parametrize(
    ("reference", "hours_before"), [("start", 0), ("09:30", 1), ("11:00:00", -0.5), ("2024-02-28T22:30", 36)]
)
def test_decay_during_and_before_the_scan_is_corrected(reference: str, hours_before: float) -> None:
    half_life_s, seconds = 6.015 * 3600, 600.0
    starts = seconds * (np.arange(VIEWS) % (VIEWS // 2))
    left = np.mean(0.5 ** ((starts[:, None] + np.linspace(0, seconds, 101)) / half_life_s), axis=1, keepdims=True)
    study = {"nuclide": "Tc-99m", "start_date": "20240301", "start_time": "103000", "heads": 2}
    save_scan("scan.h5", RATE * seconds * left * counts(), arrays={"view_duration_s": np.full(VIEWS, seconds)}, **study)
    want = BQ_PER_ML * 2 ** (hours_before * 3600 / half_life_s)
    assert concentration(f"--decay-to {reference}")[MIDDLE].mean() == pytest.approx(want, rel=0.01)


def test_decay_needs_a_half_life_and_a_true_date() -> None:
    save_scan("scan.h5", counts(), arrays=EVEN, start_date="20240301", start_time="103000")
    assert "--half-life" in refusal(f"{RECON} --decay-to start")
    assert "--decay-to is" in refusal(f"{RECON} --half-life 2 --decay-to 2023-02-29T10:00")
    assert "--decay-to is" in refusal(f"{RECON} --half-life 2 --decay-to 25:00")
    assert_close(concentration("--half-life 2 --decay-to 08:30"), 2 * concentration("--half-life 2 --decay-to start"))


def test_a_calibrated_image_can_be_continued() -> None:
    save_scan("scan.h5", 3 + counts(), arrays=EVEN | {"additive": 3 + 0 * counts()})
    command = f"recon scan.h5 --mu none --calibration {CPS_PER_MBQ}"
    osem(f"{command} --iterations 1 -o one.nii")
    osem(f"{command} --iterations 1 --initial one.nii -o continued.h5")
    osem(f"{command} --iterations 2 -o two.h5")
    assert_close(load("continued.h5"), load("two.h5"))


def test_each_time_slot_of_a_gated_scan_becomes_an_image_of_its_own_concentration() -> None:
    from dicom_files import tomo, write

    shares = np.array([1.0, 2.0, 3.0])
    frames = counts().transpose(1, 0, 2).reshape(2, 1, 1, VIEWS // 2, -1, counts().shape[2])
    gated = RATE * SECONDS / len(shares) * shares[:, None, None, None] * frames
    write(tomo(np.round(gated[None]).astype(np.uint16), 360 / VIEWS, (0, 180), (SLICE_MM, SIZE_MM)))
    command = f"recon scan.dcm --iterations 20 --subsets 4 --mu none --calibration {CPS_PER_MBQ}"
    assert osem(f"{command} -o heart.h5 --preview heart.png").stderr.count("back end") == 1
    for slot, share in enumerate(shares, 1):
        assert load(f"heart_slot{slot}.h5")[MIDDLE].mean() == pytest.approx(share * BQ_PER_ML, rel=0.01)
        assert attributes(f"heart_slot{slot}.h5")["time_slot"] == slot
        assert Path(f"heart_slot{slot}.png").exists()
    osem(f"{command} --time-slot 2 -o second.h5")
    assert np.array_equal(load("second.h5"), load("heart_slot2.h5"))
    Path("heart_slot3.nii.gz").write_text("mine")
    assert "heart_slot3.nii.gz" in refusal(f"{command} -o heart.nii.gz")
