"""A stack in pieces: the same bits in any memory, and going on after a kill."""

import os
import re
from pathlib import Path

import h5py
import numpy as np
import pytest
from cylinder import WATER, counts, disc, save_scan, save_volume
from processes import SLOW, hidden_files, peak_mb, save_slow_problem, save_stack, start, stored_pieces, wait_until
from support import RECON, SANITIZED, assert_close, attributes, load, osem, random_tables, refusal, save

ROWS = 64


def piece_size(log: str) -> int:
    found = re.search(r"pieces of up to (\d+) slices", log)
    return int(found[1]) if found else ROWS


@pytest.fixture
def spect(folder: None) -> None:
    rng = np.random.default_rng(1)
    stacks = [rng.poisson(mean * counts(rows=ROWS) + 1).astype(float) for mean in (20, 2)]
    windows = [["EM", [[190, 230]]], ["EM", [[180, 190]]]]
    arrays = {"slice_normalization": rng.uniform(1, 2, stacks[0].shape), "view_duration_s": np.arange(10, 34)}
    save_scan("scan.h5", *stacks, arrays=arrays, energy_windows=windows)
    ramp = np.linspace(0.5, 1, ROWS)[:, None, None]
    save_volume("mu.h5", WATER * disc(rows=ROWS) * ramp)
    save_volume("start.h5", disc(x_mm=20, rows=ROWS) + ramp)


@pytest.mark.usefixtures("tables")
def test_64_slices_with_memory_for_8_have_the_same_bits(backend: str) -> None:
    save_stack("scan.h5", ROWS)
    osem(RECON, "--backend", backend)
    sizes = set()
    for kib in (1, 4, 7, 16, 200):
        limited = f"recon scan.h5 --tables tables.h5 -o limited.h5 --force -v --memory-limit {kib}K --backend {backend}"
        sizes.add(piece_size(osem(limited).stderr))
        assert np.array_equal(load("limited.h5"), load("image.h5"))
    assert sizes >= {1, 8, 16}
    assert not hidden_files()


@pytest.mark.usefixtures("spect")
@pytest.mark.parametrize(
    "flags",
    [
        "--mu mu.h5 --scatter dew --active-rows 3:60",
        "--mu mu.h5 --modality pet --calibration 5",
        "--initial start.h5 --mask mu.h5 --slices 5:61",
        "--filter 20 --preview image.png",
    ],
)
def test_each_piece_gets_its_own_part_of_the_corrections(flags: str, backend: str) -> None:
    command = (
        f"recon scan.h5 --window 1 --psf 4,0.03 --psf-mode 2d --iterations 4 --force {flags} --backend {backend} -v"
    )
    whole = osem(command, "-o", "whole.h5").stderr
    pieces = osem(command, "-o", "pieces.h5", "--memory-limit", "1.2M").stderr
    assert piece_size(pieces) <= 16 < piece_size(whole)
    assert np.array_equal(load("pieces.h5"), load("whole.h5"))
    likelihoods = [list(map(float, re.findall(r"log-likelihood (\S+)", log))) for log in (whole, pieces)]
    assert len(likelihoods[0]) == 4
    assert likelihoods[1] == pytest.approx(likelihoods[0], rel=1e-8)
    osem(command, "-o", "pieces.nii", "--memory-limit", "1.2M")
    osem("compare pieces.nii whole.h5 --tolerance 0")
    assert not hidden_files()


@pytest.mark.usefixtures("spect")
def test_coupled_slices_run_in_the_memory_that_the_refusal_names(backend: str) -> None:
    command = f"recon scan.h5 --window 1 --psf 4,0.03 --mu mu.h5 --backend {backend}"
    needed = re.search(r"coupled, so they need (\w+),", refusal(command, "-o", "tight.h5", "--memory-limit", "100K"))
    osem(command, "-o", "tight.h5", "--memory-limit", needed[1])
    osem(command, "-o", "roomy.h5")
    assert np.array_equal(load("tight.h5"), load("roomy.h5"))


@pytest.mark.usefixtures("tables", "scan")
@pytest.mark.parametrize(
    ("limit", "cause"), [("100", "one slice at a time needs"), ("lots", "such as 512M"), ("-1G", "such as 512M")]
)
def test_an_impossible_limit_is_refused(limit: str, cause: str) -> None:
    assert cause in refusal(RECON, f"--memory-limit={limit}")


@pytest.mark.usefixtures("tables")
def test_a_late_piece_has_its_warnings_and_errors_by_the_files_index() -> None:
    values = np.full((ROWS, 10, 13), 30.0)
    values[[3, 50], 0, 0] = -1
    save("scan.h5", {"projections": values})
    assert osem(RECON, "--memory-limit", "32K").stderr.count("2 negative counts") == 1
    assert "2 negative counts" in attributes("image.h5")["warnings"]
    values[50, 1, 2] = np.inf
    save("scan.h5", {"projections": values})
    assert "/projections[50, 1, 2] is inf" in refusal(RECON, "--memory-limit", "32K", "--force")


@pytest.mark.usefixtures("tables")
def test_pieces_are_found_behind_a_user_block_as_matlab_writes_one() -> None:
    save_stack("scan.h5", ROWS)
    with h5py.File("matlab.h5", "w", userblock_size=512) as file:
        file["projections"] = load("scan.h5", "projections")
    osem(RECON)
    osem("recon matlab.h5 --tables tables.h5 -o other.h5 --memory-limit 16K")
    assert np.array_equal(load("other.h5"), load("image.h5"))


def killed_midway(command: str) -> None:
    process = start(command)
    wait_until(lambda: stored_pieces("image.h5") >= 2, process)
    process.kill()
    process.communicate()
    assert not Path("image.h5").exists()


@pytest.mark.parametrize("meanwhile", ["nothing", "damage", "new counts"])
def test_a_killed_stack_resumes_with_the_pieces_that_still_hold(meanwhile: str) -> None:
    save_slow_problem(640)
    command = f"recon scan.h5 {SLOW} --backend cpu -o image.h5"
    killed_midway(command)
    pieces = [line.split()[1:3] for line in Path(".image.h5.osem-journal").read_text().splitlines()[2:]]
    kept = sum(int(end) - int(begin) for begin, end in pieces)
    if meanwhile == "damage":
        with h5py.File(".image.h5.osem-part", "r+") as file:
            file["image"][int(pieces[0][0]), 1, 1] += 1
        with open(".image.h5.osem-journal", "a") as journal:
            journal.write("123 512 64")
        kept -= int(pieces[0][1]) - int(pieces[0][0])
    elif meanwhile == "new counts":
        save_stack("scan.h5", 640, seed=5)
    log = osem(command, "--memory-limit", "300K").stderr
    assert re.findall(r"earlier run finished (\d+) of", log) == ([] if meanwhile == "new counts" else [str(kept)])
    osem(f"recon scan.h5 {SLOW} --backend cpu -o whole.h5")
    assert np.array_equal(load("image.h5"), load("whole.h5"))
    assert not hidden_files()


def save_sparse_stack(slices: int, side: int) -> None:
    """Compressed, and empty but for its last slice, which is also saved alone."""
    rng = np.random.default_rng(3)
    tables = random_tables(4, 4)
    shape = (side, 4, 4)
    tables |= {"U": rng.integers(0, 6, shape), "S": rng.integers(0, 2 * side, shape)}
    save("tables.h5", tables | {"LSF": rng.random((6, 3 * side)), "normalization": np.ones((side, side))})
    last = rng.poisson(30, (1, side, side)).astype(np.float32)
    save("last.h5", {"projections": last})
    with h5py.File("scan.h5", "w") as file:
        file.create_dataset("projections", (slices, side, side), "f4", chunks=last.shape, compression="gzip")[-1:] = (
            last
        )


@pytest.mark.skipif(SANITIZED, reason="AddressSanitizer holds freed memory")
def test_a_stack_far_larger_than_the_limit_stays_within_it() -> None:
    save_sparse_stack(4000, 128)
    flags = "--tables tables.h5 --backend cpu --iterations 1 -q"
    fixed = peak_mb(f"recon last.h5 {flags} -o alone.h5")
    assert peak_mb(f"recon scan.h5 {flags} -o image.h5 --memory-limit 24M") <= fixed + 24


@pytest.mark.skipif(not os.environ.get("OSEM_SLOW_TESTS"), reason="OSEM_SLOW_TESTS is not set")
def test_the_last_of_more_than_2_to_the_31_bins_is_as_it_is_alone(backend: str) -> None:
    save_sparse_stack(19_100, 336)
    osem(RECON, "--backend", backend)
    osem(f"recon last.h5 --tables tables.h5 -o alone.h5 --backend {backend}")
    assert load("alone.h5").min() > 0
    assert_close(load("image.h5")[-1:], load("alone.h5"))
    assert not load("image.h5")[:-1].any()
