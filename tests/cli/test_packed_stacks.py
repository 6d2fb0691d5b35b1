"""A compressed stack that is read in pieces gives the same bits, and is unpacked about once."""

import os
import re
from pathlib import Path

import nibabel
import numpy as np
import pytest
from support import BINS, VIEWS, Array, load, osem, save

pytestmark = pytest.mark.usefixtures("tables")
SLICES = 2600
STREAM = "--tables tables.h5 --iterations 1 --subsets 1 --backend cpu --threads 2 --force"


def stack(seed: int = 0) -> Array:
    return np.random.default_rng(seed).gamma(30, size=(SLICES, VIEWS, BINS)).astype("f4")


def bytes_read() -> int:
    """By this process and its finished children."""
    return int(Path("/proc/self/io").read_text().split()[1])


def save_packed(form: str, counts: Array) -> str:
    if form.startswith("nii"):
        nibabel.save(nibabel.Nifti1Image(counts.transpose(2, 0, 1), None), f"packed.{form}")
        return f"packed.{form}"
    if form == "views":
        save("packed.h5", {"exchange/data": counts.swapaxes(0, 1)}, chunks=(1, SLICES, BINS), compression="gzip")
    else:
        save("packed.h5", {"projections": counts}, chunks=(2400, VIEWS, 4), compression="gzip", compression_opts=1)
    return "packed.h5"


@pytest.mark.parametrize("form", ["views", "columns", "nii.gz"])
def test_pieces_of_a_compressed_stack_do_not_each_unpack_it(form: str) -> None:
    counts = stack()
    name = save_packed(form, counts)
    save("plain.h5", {"projections": counts})
    start = bytes_read()
    osem(f"recon plain.h5 {STREAM} --memory-limit 300K -o plain_image.h5")
    plain = bytes_read() - start
    log = osem(f"recon {name} {STREAM} --memory-limit 300K -o image.h5 -v").stderr
    pieces = int(re.findall(r"(\d+) pieces of up to", log)[0])
    # Each piece reads the header again, but not the stack.
    assert bytes_read() - start - 2 * plain < pieces * counts.nbytes / 3
    assert np.array_equal(load("image.h5"), load("plain_image.h5"))


@pytest.mark.parametrize("form", ["views", "nii.gz", "nii"])
def test_a_part_is_the_same_with_and_without_room_for_a_copy(form: str) -> None:
    counts = stack()
    name = save_packed(form, counts)
    save("plain.h5", {"projections": counts[2390:2410]})
    osem(f"recon plain.h5 {STREAM} -o plain_image.h5")
    Path("scratch").mkdir()
    for folder in "scratch", "missing":
        osem(f"recon {name} {STREAM} --slices 2390:2410 -o image.h5", env=os.environ | {"TMPDIR": folder})
        assert np.array_equal(load("image.h5"), load("plain_image.h5"))
    assert not list(Path("scratch").iterdir())
