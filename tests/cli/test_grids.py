"""Several beds in one image, and slices that are not the detector's rows."""

import re

import nibabel
import numpy as np
import pytest
from cylinder import MIDDLE, ROWS, SIZE_MM, SLICE_MM, WATER, counts, disc, save_scan, save_volume
from processes import peak_mb
from scipy.ndimage import gaussian_filter1d
from support import SANITIZED, Array, assert_close, attributes, load, osem, refusal

PSF = "--psf 4,0.03"


def image(flags: str, scan: str = "scan.h5") -> Array:
    osem(f"recon {scan} --force -o image.h5 {flags}")
    return load("image.h5")


def blurred(mu: float = 0, rows: int = ROWS) -> Array:
    """From an activity of 100, with the response's width at the axis."""
    return gaussian_filter1d(100 * counts(mu, rows=rows), 10 / SIZE_MM)


def save_beds(beds: int, rows: int, step: float, mu: float = 0) -> str:
    """Of a cylinder that goes on past them all. `step` is in rows."""
    for bed in range(beds):
        save_scan(f"{bed}.h5", blurred(mu, rows), first_row_mm=[0, 0, -bed * step * SLICE_MM])
    return " ".join(f"{bed}.h5" for bed in range(beds))


def test_two_beds_of_one_phantom_have_no_seam(backend: str) -> None:
    rows = 40
    save_volume("long.h5", disc(rows=rows) * (2 + np.sin(np.arange(rows) / 5))[:, None, None])
    save_scan("like.h5", counts(rows=rows))
    osem(f"project long.h5 --like like.h5 {PSF} -o whole.h5")
    whole = 100 * load("whole.h5", "projections")
    for name, first, last, seconds in [("all", 0, 40, 10), ("top", 0, 25, 10), ("low", 15, 40, 25)]:
        exposed = np.pad(np.ones(last - first - 6), 3)[:, None, None]
        times = {"view_duration_s": np.full(whole.shape[1], seconds)}
        place = {"first_row_mm": [0, 0, 500 - first * SLICE_MM], "from_scanner": 1}
        save_scan(f"{name}.h5", whole[first:last] * exposed * seconds / 10, arrays=times, **place)
    flags = f"{PSF} --mu none --calibration 10 --backend {backend}"
    want = image(flags, "all.h5")
    affine = load("image.h5", "affine_lps_mm")
    got = image(f"{flags} --uncertainty 3", "low.h5 top.h5")
    assert np.allclose(load("image.h5", "affine_lps_mm"), affine)
    assert got[MIDDLE][3:-3] == pytest.approx(want[MIDDLE][3:-3], rel=0.02)
    assert load("image.h5", "std")[MIDDLE][3:-3].min() > 0
    in_counts = image(PSF, "top.h5 low.h5")
    assert in_counts[MIDDLE][3:-3] == pytest.approx(image(PSF, "all.h5")[MIDDLE][3:-3], rel=0.02)
    assert "use `osem batch`" in refusal("recon top.h5 like.h5 -o other.h5")


@pytest.mark.parametrize("step", [10, 9.6])
def test_rows_that_no_active_row_can_see_change_nothing(backend: str, step: float) -> None:
    rows, spare = 24, 10
    mu = WATER * disc(rows=70) * np.linspace(0.9, 1.05, 70)[:, None, None]
    save_volume("mu.h5", mu, [-124, -124, 200], [SIZE_MM, SIZE_MM, -SLICE_MM])
    images = []
    for more in (0, spare):
        for bed in range(2):
            ramp = 1 + (np.arange(-more, rows + more) + bed * step)[:, None, None] / 50
            first_row_mm = [0, 0, (more - bed * step) * SLICE_MM]
            save_scan(f"{bed}.h5", ramp * blurred(WATER, rows + 2 * more), first_row_mm=first_row_mm)
        flags = f"{PSF} --mu mu.h5 --backend {backend} --keep-unmeasured --active-rows {more + 6}:{more + rows - 6}"
        images.append(image(flags, "0.h5 1.h5"))
    assert images[0][MIDDLE][5].min() > 0
    assert_close(images[1][spare:-spare], images[0])


def test_beds_give_the_same_image_and_messages_on_any_number_of_threads() -> None:
    beds = save_beds(3, 16, 13, WATER)
    save_volume("ct.h5", 1000 * disc(rows=42) - 1000)
    flags = (
        f"{PSF} --ct ct.h5 --energy 140 --backend cpu --active-rows 1:15 -o image.nii.gz --preview image.png --force"
    )
    runs = []
    for threads in (1, 4):
        messages = re.sub(r"back end: .*", "", osem(f"recon {beds} {flags} --threads {threads}").stderr)
        runs.append((messages, nibabel.Nifti1Image.from_filename("image.nii.gz").get_fdata()))
    assert "converted from HU" in runs[0][0]
    assert runs[0][0] == runs[1][0]
    assert np.array_equal(runs[0][1], runs[1][1])


def test_beds_are_corrected_for_decay_to_the_first_ones_start() -> None:
    for name, z_mm, start, share in [("late", 0, "110000", 0.5), ("early", 60, "100000", 1)]:
        save_scan(f"{name}.h5", share * counts(), first_row_mm=[0, 0, z_mm], start_date="20240517", start_time=start)
    profile = image("--mu none --calibration 10 --view-time 1 --decay-to start --half-life 1", "late.h5 early.h5")[
        MIDDLE
    ]
    assert len(profile) == ROWS + 6
    assert profile.mean(axis=(1, 2)) == pytest.approx(profile[0].mean(), rel=1e-3)


@pytest.mark.parametrize(("step", "mu"), [(13, 0), (13, WATER), (12.6, 0)])
def test_two_beds_with_no_dead_rows_and_three_of_overlap_are_uniform(backend: str, step: float, mu: float) -> None:
    save_volume("mu.h5", mu * disc(rows=29))
    flags = f"{PSF} --backend {backend} --mu {'mu.h5' if mu else 'none'}"
    profile = image(flags, save_beds(2, 16, step, mu))[MIDDLE].mean(axis=(1, 2))
    assert len(profile) == 29
    assert profile == pytest.approx(100, rel=0.015)
    assert "warnings" not in attributes("image.h5")


def test_counts_near_a_seam_inform_both_sides() -> None:
    save_beds(2, 8, 8)
    alone = image(PSF, "0.h5 1.h5")
    save_scan("1.h5", 1.15 * blurred(), first_row_mm=[0, 0, -8 * SLICE_MM])
    change = np.abs(image(PSF, "0.h5 1.h5") / alone - 1, where=alone > 0, out=alone)[MIDDLE].mean(axis=(1, 2))
    assert change[7] > 0.005 > change[0]


@pytest.mark.parametrize(("step", "factor", "status"), [(5, 1.2, 0), (5, 0.85, 0), (5, 2, 2), (5, 0, 2), (8, 2, 0)])
def test_beds_that_count_unlike_where_they_meet_are_warned_of_or_refused(step: int, factor: float, status: int) -> None:
    save_beds(2, 8, step)
    save_scan("1.h5", factor * blurred(), first_row_mm=[0, 0, -step * SLICE_MM])
    assert "the seam will ring" in osem("recon 0.h5 1.h5 -o image.h5", status=status).stderr


def test_beds_with_no_time_per_view_are_corrected_for_the_decay_between_them() -> None:
    for bed, (start, share) in enumerate([("100000", 1), ("110000", 0.5)]):
        times = {"start_date": "20240517", "start_time": start, "half_life_s": 3600.0}
        save_scan(f"{bed}.h5", share * blurred(), first_row_mm=[0, 0, -50 * bed], **times)
    assert image(PSF, "0.h5 1.h5")[MIDDLE].mean(axis=(1, 2)) == pytest.approx(100, rel=0.015)


@pytest.mark.parametrize("lung_slices", [25, 28])
def test_a_diaphragm_at_a_seam_leaves_no_mark(lung_slices: int) -> None:
    mu = WATER * disc(rows=53) * np.where(np.arange(53) < lung_slices, 0.3, 1)[:, None, None]
    save_volume("mu.h5", mu, [-124, -124, 120], [SIZE_MM, SIZE_MM, -SLICE_MM])
    save_volume("long.h5", 100 * disc(rows=53))
    save_scan("like.h5", counts(rows=53), first_row_mm=[0, 0, 120])
    osem(f"project long.h5 --like like.h5 {PSF} --mu mu.h5 -o whole.h5")
    for bed in range(2):
        rows = load("whole.h5", "projections")[12 + 13 * bed :][:16]
        save_scan(f"{bed}.h5", rows, first_row_mm=[0, 0, -130 * bed])
    assert image(f"{PSF} --mu mu.h5", "0.h5 1.h5")[MIDDLE].mean(axis=(1, 2)) == pytest.approx(100, rel=0.02)


def test_a_short_grid_has_the_slices_of_the_whole_one_with_a_mask_and_a_filter() -> None:
    body = np.concatenate([disc(radius, rows=rows) for radius, rows in [(90, 6), (50, 4), (90, 6)]])
    save_volume("body.h5", 100 * body, [-124, -124, 0], [SIZE_MM, SIZE_MM, -SLICE_MM])
    save_scan("like.h5", counts(rows=16), first_row_mm=[0, 0, 0])
    osem(f"project body.h5 --like like.h5 {PSF} -o scan.h5")
    flags = f"{PSF} --mask body.h5 --filter 30"
    assert_close(image(f"{flags} --size 32x32x4"), image(f"{flags} --slices 6:10"))


def test_a_thick_slice_that_faces_any_active_row_is_kept() -> None:
    save_scan("scan.h5", blurred(rows=16))
    assert image(f"{PSF} --voxel-size 8,40 --active-rows 3:13")[MIDDLE].min() > 0
    assert "no slice of the grid faces" in refusal("recon scan.h5 --size 32x32x2 --active-rows 0:6 -o other.h5")


def test_slices_of_several_beds_are_those_of_the_whole() -> None:
    beds = save_beds(2, 8, 5)
    flags = f"{PSF} --filter 12 --algorithm bsrem --beta 0.1 --iterations 2"
    assert np.array_equal(image(flags, beds)[4:9], image(f"{flags} --slices 4:9", beds))


@pytest.mark.parametrize(
    ("grid", "slices", "thickness"),
    [
        ("--voxel-size 8,20", 8, 20),
        ("--voxel-size 8,6", 27, 6),
        ("--size 32x32x10", 10, 10),
        ("--size 30x28x5 --voxel-size 9,25", 5, 25),
    ],
)
def test_slices_of_any_number_and_thickness_show_the_activity_where_it_is(
    backend: str, grid: str, slices: int, thickness: float
) -> None:
    ramp = 1 + np.arange(16) / 15
    save_scan("scan.h5", ramp[:, None, None] * blurred(rows=16), first_row_mm=[0, 0, 0])
    got = image(f"{PSF} --mu none --calibration 10 --view-time 1 --backend {backend} {grid}")
    affine = load("image.h5", "affine_lps_mm")
    z_mm = affine[2, 3] + affine[2, 2] * np.arange(slices)
    assert (len(got), affine[2, 2], z_mm.mean()) == pytest.approx((slices, -thickness, -75))
    bq_per_ml = 100 * (1 - z_mm / 150) / 10e-6 / (SIZE_MM**2 * SLICE_MM / 1000)
    y, x = (size // 2 for size in got.shape[1:])
    assert got[:, y - 4 : y + 4, x - 4 : x + 4].mean(axis=(1, 2)) == pytest.approx(bq_per_ml, rel=0.025)


def test_a_map_may_be_on_the_images_own_slices() -> None:
    save_scan("scan.h5", blurred(WATER))
    save_volume("mu.h5", WATER * disc(rows=ROWS // 2))
    flags = f"{PSF} --voxel-size 8,20 --mu mu.h5"
    assert image(flags)[MIDDLE].mean(axis=(1, 2)) == pytest.approx(200, rel=0.015)
    osem(f"validate scan.h5 {flags} --iterations 2")


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer holds freed memory")
def test_five_beds_run_in_the_images_memory_and_one_beds_workspace() -> None:
    beds = save_beds(5, 64, 61, WATER)
    save_volume("mu.h5", WATER * disc(rows=308))
    flags = f"{PSF} --mu mu.h5 --backend cpu --iterations 1 --subsets 2"
    roomy = image(flags, beds)
    found = re.search(r"need (\d+)M", refusal(f"recon {beds} {flags} -o other.h5 --memory-limit 1M"))
    assert found
    least_mb = int(found[1]) + 1
    # The attenuation of each of the 24 views alone would take 24 images.
    assert least_mb < 24 * roomy.nbytes / 2**20
    save_scan("small.h5", counts())
    fixed = peak_mb(f"recon small.h5 {PSF} -o small_image.h5 --backend cpu -q")
    assert peak_mb(f"recon {beds} {flags} -o other.h5 -q --memory-limit {least_mb}M") <= fixed + least_mb
    assert np.array_equal(load("other.h5"), roomy)
