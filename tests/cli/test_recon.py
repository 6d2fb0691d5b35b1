"""`osem recon` against the model, with its options and warnings."""

import os
import pty
import re
import subprocess

import numpy as np
import pytest
from support import (
    PROGRAM,
    RECON,
    Arrays,
    assert_close,
    attributes,
    interleaved,
    load,
    osem,
    refusal,
    save,
    solve,
)

pytestmark = pytest.mark.usefixtures("tables", "scan")


def test_the_image_is_the_models_and_records_its_settings(tables: Arrays, scan: Arrays, backend: str) -> None:
    result = osem(RECON, "--iterations", 3, "--subsets", 4, "--voxel-size", 2.5, "--backend", backend)
    assert load("image.h5").dtype == np.float32
    assert_close(load("image.h5"), solve(tables, scan, interleaved(4), 3))
    settings = {"iterations": 3, "subsets": 4, "voxel_size_mm": 2.5, "backend": backend, "tables": "tables.h5"}
    assert attributes("image.h5").items() >= (settings | {"format_version": 1, "units": "counts"}).items()
    assert result.stdout == ""


def test_the_reference_gives_the_models_image(tables: Arrays, scan: Arrays) -> None:
    osem(RECON, "--backend", "reference")
    assert_close(load("image.h5"), solve(tables, scan, interleaved(1)))


def test_additive_and_slice_normalization_follow_the_chosen_slices(tables: Arrays, scan: Arrays, backend: str) -> None:
    rng = np.random.default_rng(3)
    scan["additive"] = rng.uniform(0, 9, scan["projections"].shape)
    scan["slice_normalization"] = rng.uniform(0.5, 2, scan["projections"].shape)
    save("scan.h5", scan)
    osem(RECON, "--slices", "1:3", "--backend", backend)
    assert_close(load("image.h5"), solve(tables, scan, interleaved(1))[1:3])


def test_slices_that_were_not_asked_for_are_not_read(scan: Arrays) -> None:
    scan["projections"][2, 4, 5] = np.nan
    save("scan.h5", scan)
    assert refusal(RECON, "--slices", "1:3").startswith("scan.h5: /projections[2, 4, 5] is nan")
    assert "0:3" in refusal(RECON, "--slices", "1:4")
    osem(RECON, "--slices", "0:2")
    assert len(load("image.h5")) == 2


def test_the_tables_subsets_are_used_unless_another_count_is_given(tables: Arrays, scan: Arrays, backend: str) -> None:
    save("tables.h5", tables | {"subsets": np.array([[9, 0, 1, 2], [5, 4, 3, -1], [6, 7, 8, -1]])})
    listed = [[9, 0, 1, 2], [5, 4, 3], [6, 7, 8]]
    for flags, subsets in [("", listed), ("--subsets 3", listed), ("--subsets 2", interleaved(2))]:
        osem(f"{RECON} --force {flags} --backend {backend}")
        assert_close(load("image.h5"), solve(tables, scan, subsets))
        assert attributes("image.h5")["subset_order"] == ("/subsets" if subsets is listed else "interleaved")


def test_a_flat_subset_table_needs_its_row_count(tables: Arrays, scan: Arrays) -> None:
    save("tables.h5", tables | {"Table_OS": np.arange(10)})
    assert re.match("tables.h5: .*--subsets", refusal(RECON))
    osem(RECON, "--subsets", 2)
    assert_close(load("image.h5"), solve(tables, scan, [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9]]))


def test_more_subsets_than_views_is_an_error_with_both_numbers() -> None:
    assert "10 views into 11 subsets" in refusal(RECON, "--subsets", 11)


def test_starting_from_an_image_continues_it(tables: Arrays, scan: Arrays, backend: str) -> None:
    osem("recon scan.h5 --tables tables.h5 -o first.h5 --iterations 1")
    osem(RECON, "--initial", "first.h5", "--iterations", 2, "--slices", "1:2", "--backend", backend)
    assert_close(load("image.h5"), solve(tables, scan, interleaved(1), 3)[1:2])


def test_a_negative_initial_image_is_refused() -> None:
    save("first.h5", {"image": -np.ones((3, 5, 7))})
    assert refusal(RECON, "--initial", "first.h5").startswith("first.h5: /image[0, 0, 0] is -1")


def test_repeated_runs_give_the_same_bits_on_any_number_of_threads(backend: str) -> None:
    images = []
    for threads in (1, 3):
        osem(RECON, "--force", "--threads", threads, "--backend", backend)
        images.append(load("image.h5").tobytes())
    assert images[0] == images[1]


def test_negative_counts_become_zero_with_one_warning(tables: Arrays, scan: Arrays) -> None:
    scan["projections"][:, 0, :4] = -2
    save("scan.h5", scan)
    assert osem(RECON, "--quiet").stderr == "warning: scan.h5: 12 negative counts were set to 0 [negative-counts]\n"
    assert_close(load("image.h5"), solve(tables, {"projections": scan["projections"].clip(0)}, interleaved(1)))


def test_doubtful_tables_are_used_with_a_warning(tables: Arrays) -> None:
    tables["LSF"][0, 0] = -0.01
    save("tables.h5", tables | {"subsets": np.array([[0, 1], [2, 3]])})
    log = osem(RECON).stderr
    assert "/LSF has negative values" in log
    assert "does not use each of the 10 views once" in log


def test_a_starved_slice_gets_a_warning_that_suggests_fewer_subsets(scan: Arrays) -> None:
    scan["projections"][2, 0] = 0
    save("scan.h5", scan)
    assert re.search("slice 2.*fewer subsets", osem(RECON, "--subsets", 10, "--slices", "1:3").stderr)


def test_verbose_logs_a_rising_likelihood_and_quiet_logs_nothing(backend: str) -> None:
    log = osem(RECON, "--verbose", "--backend", backend).stderr
    likelihoods = [float(value) for value in re.findall(r"log-likelihood (\S+)", log)]
    assert len(likelihoods) == 4
    assert np.all(np.diff(likelihoods) > 0)
    assert osem(RECON, "--force", "--quiet").stderr == ""


def test_auto_says_which_back_end_it_chose(why_no_cuda: str | None) -> None:
    assert f"back end: {'cpu' if why_no_cuda else 'cuda'}" in osem(RECON).stderr


def test_cuda_without_that_gpu_is_an_error() -> None:
    assert "--backend cuda" in refusal(RECON, "--backend", "cuda", "--device", 99)


def test_a_terminal_shows_the_time_left() -> None:
    screen, terminal = pty.openpty()
    command = [str(PROGRAM), *RECON.split(), "--iterations", "1000000", "--backend", "reference"]
    with subprocess.Popen(command, stderr=terminal) as process, os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        try:
            seen = b""
            while b" left" not in seen:
                seen += shown.read(256)
        finally:
            process.kill()
    assert re.search(rb"\] \d+%, \d+(:\d\d){1,2} left", seen)
