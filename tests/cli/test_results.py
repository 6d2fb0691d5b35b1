"""Priors, error bars, regions, photopeaks and the report, as `osem recon` offers them."""

import csv
import os
from pathlib import Path

import nibabel
import numpy as np
import pytest
from cylinder import BINS, MIDDLE, SIZE_MM, SLICE_MM, WATER, counts, disc, distance, save_scan, save_volume
from scipy.ndimage import gaussian_filter
from support import Array, assert_close, attributes, load, osem, refusal

PSF = "--psf 4,0.03"
TEW = [["EM", [[190, 230]]], ["EM", [[170, 190]]], ["EM", [[230, 250]]]]


def image(flags: str, scan: str = "scan.h5") -> Array:
    osem(f"recon {scan} --force -o image.h5 {flags}")
    return load("image.h5")


def regions(path: str = "image_roi.csv") -> dict[str, Array]:
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name] or "nan") for row in rows]) for name in rows[0] if "units" not in name}


@pytest.fixture
def noisy(folder: None) -> None:
    save_scan("scan.h5", np.random.default_rng(1).poisson(3 * counts()).astype(float))


@pytest.fixture
def labels(folder: None) -> Array:
    values = (disc(30, -40) > 0.5) + 7 * (disc(20, 40) > 0.5)
    save_volume("labels.h5", values)
    return values


@pytest.mark.usefixtures("noisy")
@pytest.mark.parametrize("flags", ["--algorithm osl --prior quadratic --beta 0.06", "--algorithm bsrem --beta 0.5"])
def test_a_prior_lowers_the_noise_alike_on_every_back_end(flags: str, backend: str) -> None:
    plain, smooth = image("--iterations 10"), image(f"--iterations 10 {flags} --backend {backend}")
    assert attributes("image.h5")["algorithm"] == flags.split()[1]
    assert smooth[MIDDLE].std() < 0.6 * plain[MIDDLE].std()
    assert smooth[MIDDLE].mean() == pytest.approx(3, rel=0.04)
    assert_close(smooth, image(f"--iterations 10 {flags} --backend reference"))
    assert np.array_equal(image(f"--iterations 10 {flags} --backend {backend} --slices 2:4"), smooth[2:4])
    osem(f"validate scan.h5 {flags} --backend {backend} --sample 3")


@pytest.mark.usefixtures("noisy")
def test_map_stops_by_itself_at_bsrems_optimum_and_warns_if_it_is_cut_short(backend: str) -> None:
    flags = f"--algorithm map --beta 0.5 --backend {backend}"
    found = image(f"{flags} --save-every 10")
    settings = attributes("image.h5")
    assert (settings["algorithm"], settings["iterations"], settings["subsets"]) == ("map", 500, 1)
    assert 10 < settings["iterations_run"] < 100
    assert "optimum" not in settings["warnings"]
    assert distance(found, image("--algorithm bsrem --beta 0.5 --iterations 500")) < 0.01
    assert np.array_equal(load("image_iter010.h5"), image(f"{flags} --iterations 10"))
    assert "% from the optimum: give more --iterations" in attributes("image.h5")["warnings"]
    assert "validate with --algorithm bsrem" in refusal(f"validate scan.h5 {flags}")


@pytest.mark.usefixtures("noisy")
def test_saved_iterations_and_an_early_stop_are_the_runs_of_that_length() -> None:
    assert np.array_equal(image("--algorithm osl --beta 0"), image(""))
    image("--iterations 12 --save-every 5 --filter 10")
    assert sorted(Path().glob("image_*")) == [Path("image_iter05.h5"), Path("image_iter10.h5")]
    assert np.array_equal(load("image_iter05.h5"), image("--iterations 5 --filter 10"))
    stopped = image("--iterations 99 --stop-change 0.05")
    count = attributes("image.h5")["iterations_run"]
    last, before, earlier = (image(f"--iterations {count - back}") for back in range(3))
    assert np.array_equal(stopped, last)
    assert distance(before, last) <= 0.05 < distance(earlier, before)


@pytest.mark.usefixtures("noisy")
def test_a_mask_confines_the_image_and_a_filter_is_scipys() -> None:
    save_volume("mask.h5", 9 * (disc(100) > 0))
    assert np.array_equal(image("--mask mask.h5") > 0, disc(100) > 0)
    sigmas = 25 / np.sqrt(8 * np.log(2)) / np.array([SLICE_MM, SIZE_MM, SIZE_MM])
    assert_close(image("--filter 25"), gaussian_filter(image(""), sigmas))


def test_error_bars_are_the_spread_of_200_independent_scans(labels: Array, backend: str) -> None:
    rng = np.random.default_rng(2)
    scatter = 3 * counts() + 5
    os.mkdir("in")
    for index in range(200):
        means = (10 * counts(WATER) + scatter, 0.6 * scatter, 0.4 * scatter)
        save_scan(f"in/{index}.h5", *(rng.poisson(mean).astype("f4") for mean in means), energy_windows=TEW)
    save_volume("mu.h5", WATER * disc())
    flags = f"{PSF} --iterations 4 --window 1 --mu mu.h5 --filter 12 --roi labels.h5 --backend {backend}"
    osem(f"batch in --output-dir out {flags}")
    image(f"{flags} --uncertainty 400 --seed 3", "in/0.h5")
    scans = np.array([load(f"out/{index}.h5") for index in range(200)])
    body = disc() == 1
    assert np.median(load("image.h5", "std")[body] / scans.std(axis=0, ddof=1)[body]) == pytest.approx(1, abs=0.1)
    assert np.array_equal(load("image.h5"), scans[0])
    for index, label in enumerate((1, 7)):
        spread = scans[:, labels == label].sum(axis=1).std(ddof=1)
        assert regions()["total_std"][index] == pytest.approx(spread, rel=0.15)


@pytest.mark.usefixtures("noisy")
def test_error_bars_follow_the_seed_and_nothing_else(backend: str) -> None:
    def deviation(flags: str) -> Array:
        image(f"--uncertainty 5 --backend {backend} {flags}")
        return load("image.h5", "std")

    first = deviation("--seed 1")
    assert not np.array_equal(deviation("--seed 2"), first)
    assert np.array_equal(deviation("--seed 1 --threads 1"), first)
    assert_close(deviation("--seed 1 --slices 2:8"), first[2:8])
    assert "/std is not converted" in osem("convert image.h5 -o converted.nii").stderr
    osem(f"recon scan.h5 --uncertainty 5 --seed 1 --backend {backend} -o image.nii.gz")
    assert np.array_equal(np.sort(nibabel.load("image_std.nii.gz").get_fdata(), None), np.sort(first, None))


def test_a_large_region_comes_back_within_2_percent_with_every_correction() -> None:
    """The scan is made on a grid twice as fine, from a cylinder that is longer than the crystal."""
    rows, bq_per_ml, cps_per_mbq, seconds = 24, 50_000, 10, 20
    fine = np.hypot(*np.meshgrid(*2 * [(np.arange(2 * BINS) - BINS + 0.5) * SIZE_MM / 2])) < 90
    decays = bq_per_ml * (SIZE_MM / 2) ** 2 * SLICE_MM / 1000 * cps_per_mbq * 1e-6 * seconds
    for name, value in (("activity", decays), ("fine_mu", WATER)):
        save_volume(
            f"{name}.h5", np.tile(value * fine, (rows, 1, 1)), voxel_size_mm=SIZE_MM / 2, slice_size_mm=SLICE_MM
        )
    save_scan("like.h5", counts(rows=rows))
    response = "--psf 1.466,0.0163"
    osem(f"project activity.h5 --like like.h5 {response} --mu fine_mu.h5 -o primary.h5")
    primary = load("primary.h5", "projections")
    scatter = 0.4 * gaussian_filter(primary, (2, 0, 3))
    rng = np.random.default_rng(4)
    means = (primary + scatter, 0.7 * scatter, 0.3 * scatter)
    save_scan("scan.h5", *(rng.poisson(mean).astype(float) for mean in means), energy_windows=TEW)
    save_volume("mu.h5", WATER * disc(rows=rows))
    region = disc(60, rows=rows) == 1
    region[:6] = region[-6:] = False
    save_volume("labels.h5", region.astype(np.uint8))
    flags = f"{response} --window 1 --mu mu.h5 --active-rows 3:21 --iterations 10 --subsets 4 --roi labels.h5"
    image(f"{flags} --scatter tew --calibration {cps_per_mbq} --view-time {seconds}")
    table = regions()
    assert table["mean"] == pytest.approx(bq_per_ml, rel=0.02)
    assert table["total"] == pytest.approx(table["mean"] * table["volume_ml"], rel=1e-4)


@pytest.mark.usefixtures("noisy")
def test_the_region_table_is_printed_and_saved(labels: Array) -> None:
    shown = osem("recon scan.h5 -o image.h5 --roi labels.h5 --roi-csv mine.csv").stdout
    assert [line.split()[0] for line in shown.splitlines()[1:]] == ["1", "7"]
    inside = [load("image.h5")[labels == label] for label in (1, 7)]
    for column, measure in {"voxels": len, "total": np.sum, "mean": np.mean, "maximum": np.max}.items():
        assert regions("mine.csv")[column] == pytest.approx([measure(values) for values in inside], rel=1e-5)


def test_two_photopeaks_have_a_lower_error_than_either(backend: str) -> None:
    truth = 2 * disc() + 4 * disc(30, 30)
    save_scan("like.h5", counts())
    peaks = {"208keV": ("5,0.03", 0.135, 1.0), "113keV": ("4,0.02", 0.165, 1.3)}
    stacks, flags = [], {}
    for seed, (window, (psf, mu, sensitivity)) in enumerate(peaks.items()):
        save_volume("truth.h5", sensitivity * truth)
        save_volume(f"mu{seed}.h5", mu * disc())
        flags[window] = f"--psf {psf} --mu mu{seed}.h5"
        osem(f"project truth.h5 --like like.h5 {flags[window]} --noise {seed} -o peak.h5 --force")
        stacks.append(load("peak.h5", "projections"))
    windows = [["EM", [[190, 230]]], ["EM", [[100, 125]]]]
    save_scan("scan.h5", *stacks, energy_windows=windows, nothing_beyond_rows=1)  # As `project` marks them.
    common = f"--iterations 6 --subsets 4 --backend {backend}"
    alone = [image(f"{common} --window {window} {flags[window]}") / peaks[window][2] for window in peaks]
    joint = f"{common} --window 208keV,113keV --sensitivity 10,13 {' '.join(flags.values())}"
    both = image(f"{joint} --uncertainty 3 --report both.html")
    assert both.sum() == pytest.approx(truth.sum(), rel=0.03)
    assert distance(both, truth) < min(distance(one, truth) for one in alone)
    assert attributes("image.h5").items() >= {"mu": "mu0.h5", "peak2_mu": "mu1.h5", "peak2_sensitivity": 13}.items()
    Path("again.toml").write_text(osem("info image.h5 --as-config").stdout)
    osem("recon --config again.toml -o again.h5")
    assert np.array_equal(load("again.h5", "std"), load("image.h5", "std"))
    osem(f"validate scan.h5 {joint} --sample 3")


def test_a_report_names_the_files_only_if_asked() -> None:
    save_scan("Smith.h5", counts() - 1)
    save_scan("Jones\trest.h5", counts() - 1)
    osem("recon -o escaped.h5 --report escaped.html", "Jones\trest.h5")
    assert "Jones" not in Path("escaped.html").read_text()
    osem("recon Smith.h5 -o image.h5 --report plain.html")
    osem("recon Smith.h5 -o image.h5 --report named.html --report-identifiers --force")
    assert "negative counts" in Path("plain.html").read_text()
    assert "Smith" not in Path("plain.html").read_text()
    assert "Smith" in Path("named.html").read_text()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--window 1 --prior rdp", "--prior has no effect with OS-EM"),
        ("--window 1 --algorithm osl", "give --beta"),
        ("--window 1 --algorithm bsrem --beta 1 --prior quadratic --gamma 1", "--gamma has no effect"),
        ("--window 1 --algorithm art", "osem, osl, bsrem or map"),
        ("--window 1 --algorithm map --beta 0", "--beta above 0"),
        ("--window 1 --algorithm map --beta 1 --subsets 4", "--subsets has no effect"),
        ("--window 1 --algorithm map --beta 1 --relaxation 1", "--relaxation has no effect"),
        ("--window 1 --algorithm map --beta 1 --stop-change 0.1", "--stop-change has no effect"),
        ("--window 1 --uncertainty 1", "from 2"),
        ("--window 1 --seed 1", "without --uncertainty"),
        ("--window 1 --scatter none --iterations 4 --save-every 5", "--iterations is 4"),
        ("--window 1 --sensitivity 2", "there is one"),
        ("--window 1 --psf 1,0 --psf 2,0", "give it once"),
        ("--window 1,2", "need --sensitivity"),
        ("--window 1,208keV --sensitivity 1,1", "window 1 twice"),
        ("--window 1,2 --sensitivity 1,1 --mu scan.h5", "--mu has 1 value for 2 photopeaks"),
    ],
)
def test_flags_that_do_not_fit_together_are_refused(flags: str, cause: str) -> None:
    save_scan("scan.h5", counts(), counts(), counts(), energy_windows=TEW)
    assert cause in refusal(f"recon scan.h5 -o image.h5 {flags}")


@pytest.mark.parametrize("prior", ["--prior quadratic --beta 1000", "--beta 1e5"])
def test_map_finds_the_level_of_each_part_of_a_mask_or_warns(prior: str) -> None:
    save_scan("scan.h5", 100 * counts() * np.repeat([1, 1.2], 4)[:, None, None])
    save_volume("mask.h5", (disc() > 0) * np.array([1, 1, 1, 0, 0, 1, 1, 1])[:, None, None])
    got = image(f"--collimator none --mask mask.h5 --algorithm map {prior}")
    is_right = got[7, 16, 16] / got[0, 16, 16] == pytest.approx(1.2, rel=0.01)
    assert is_right or "from the optimum" in attributes("image.h5")["warnings"]
