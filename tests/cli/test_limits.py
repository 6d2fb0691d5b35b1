"""Small files that claim too much, and flags that ask for too much, are refused before memory is touched."""

import gzip
import os
import resource
import struct
from pathlib import Path
from typing import Any

import h5py
import nibabel
import numpy as np
import pytest
from interfile_files import FLOATS, IMAGE, SCAN, save_interfile
from support import RECON, SANITIZED, Arrays, load, osem, refusal, save


def refused_in_little_memory(words: str) -> str:
    """With 4 GB to use, an attempt to allocate would end with status 1 instead."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))

    lines = osem(words, "--quiet", status=2, preexec_fn=None if SANITIZED else limit).stderr.splitlines()
    assert len(lines) == 1
    return lines[0]


def claim(path: str, shapes: dict[str, tuple[int, ...]], **storage: Any) -> None:
    """Datasets of which nothing is stored."""
    with h5py.File(path, "a") as file:
        for name, shape in shapes.items():
            file.pop(name, None)
            file.create_dataset(name, shape, "f4", **({"chunks": True} | storage))


@pytest.mark.parametrize(
    ("name", "shape", "cause"),
    [
        ("projections", (1 << 24, 1 << 12, 1 << 12), "bins in the scan"),
        ("projections", (1, 1 << 15, 1 << 15), "bins in a slice"),
        ("image", (1 << 24, 1 << 12, 1 << 12), "voxels in the image"),
        ("image", (1, 1 << 20, 1 << 20), "voxels in a slice"),
    ],
)
def test_an_empty_hdf5_file_cannot_claim_any_shape(name: str, shape: tuple[int, ...], cause: str) -> None:
    claim("huge.h5", {name: shape})
    assert cause in refused_in_little_memory("info huge.h5")
    assert cause in refused_in_little_memory("convert huge.h5 -o copy.h5")


def test_tables_cannot_claim_any_shape(tables: Arrays, scan: Arrays) -> None:
    claim("tables.h5", {"subsets": (1 << 14, 1 << 14)})
    assert "values in /subsets" in refused_in_little_memory(RECON)
    claim("tables.h5", {"U": (1 << 15, 4096, 4096), "S": (1 << 15, 4096, 4096), "normalization": (1 << 15, 13)})
    assert "values in /U" in refused_in_little_memory(RECON)


def test_a_long_stack_that_is_mostly_empty_is_within_the_limits() -> None:
    last = np.random.default_rng(5).poisson(3, (336, 336))
    with h5py.File("long.h5", "w") as file:
        file.create_dataset("projections", (19100, 336, 336), "u2", chunks=(1, 336, 336), compression="gzip")[-1] = last
    osem("backproject long.h5 --arc 180 --bin-size 1 --size 8 --slices 19099:19100 -o last.h5")
    save("alone.h5", {"projections": last})
    osem("backproject alone.h5 --arc 180 --bin-size 1 --size 8 -o want.h5")
    assert np.array_equal(load("last.h5"), load("want.h5"))


def test_chunks_that_would_take_far_more_memory_than_the_values_are_refused(tables: Arrays) -> None:
    claim("scan.h5", {"projections": (3, 10, 13)}, chunks=(6_000_000, 10, 13), maxshape=(None, 10, 13))
    assert "has chunks of" in refused_in_little_memory(RECON)
    claim("scan.h5", {"projections": (100_000, 10, 13)}, chunks=(1, 1, 1))
    assert "chunks of only 1 values" in refused_in_little_memory(RECON)
    twice = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    twice.set_deflate(9)
    claim("scan.h5", {"projections": (3, 10, 13)}, dcpl=twice, compression="gzip")
    assert "one filter twice" in refused_in_little_memory(RECON)


def test_gzip_cannot_hide_a_huge_shape_or_header() -> None:
    nibabel.save(nibabel.Nifti1Image(np.ones((2, 2, 2), "f4"), np.eye(4)), "small.nii")
    header = Path("small.nii").read_bytes()[:352]
    noise = np.random.default_rng(6).bytes(1 << 19)
    for offset, field, cause in [
        (42, struct.pack("=3h", 4096, 4096, 32000), "cut short"),
        (42, struct.pack("=3h", 1024, 1024, 512), "cut short"),
        (42, struct.pack("=3h", 1024, 1024, 64), "cut short"),
        (108, struct.pack("=f", 4e8), "bytes of extensions"),
    ]:
        Path("bomb.nii.gz").write_bytes(gzip.compress(header[:offset] + field + header[offset + len(field) :] + noise))
        assert cause in refused_in_little_memory("convert bomb.nii.gz -o image.h5")


def test_a_sparse_file_cannot_claim_more_than_the_machine_has() -> None:
    size = 4 * 4096**3  # The most that the limits allow.
    if size <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 2:
        pytest.skip("this machine could hold the largest image")
    with Path("sparse.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (4096,) * 3})
        file.truncate(file.tell() + size)
    assert "GB of memory" in refused_in_little_memory("convert sparse.npy -o image.h5")


def test_a_header_cannot_claim_more_than_its_data_has() -> None:
    save_interfile(SCAN.replace("[1] := 8", "[1] := 30000").replace("[2] := 5", "[2] := 30000"))
    assert "cut short" in refused_in_little_memory("convert scan.hs -o copy.h5")
    save_interfile(FLOATS + IMAGE.replace("[3] := 3", "[3] := 1e12"))
    assert "slices" in refused_in_little_memory("convert scan.hs -o copy.h5")


def test_text_files_have_limits(scan: Arrays) -> None:
    measured = "tables scan.h5 --arc 360 --bin-size 4 --radius 99 --psf-mode 2d --measured-lsf big.txt -o tables.h5"
    for content, words, cause in [
        ("a." * 50_000 + "a = 1", "recon --config big.txt", "dots"),
        ("a = " + "[" * 50_000, "recon --config big.txt", "not TOML"),
        ("#" * (17 << 20), "recon --config big.txt", "over 16 MB"),
        ("1;" * (1 << 21), measured, "cells"),
        ("position" + ",1" * 2000 + "\n1,2\n", measured, "2001 columns"),
        ("a" + '"' * 200_000, measured, "no header"),
        ("!INTERFILE :=\n;" + "x" * (5 << 20), "info big.txt", "first 4 MB"),
    ]:
        Path("big.txt").write_text(content)
        assert cause in refusal(words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("phantom --size 100000", "voxels in a slice"),
        ("phantom --size 4096 --slices 16000000", "voxels in the image"),
        ("phantom --slices 2000000000", "to 16777216"),
        ("phantom --voxel-size 1e300", "to 1e+12"),
        ("phantom --voxel-size 1e-300", "from 1e-12"),
        ("recon scan.h5 --iterations 1000001", "to 1000000"),
        ("recon scan.h5 --start-angle 1e300", "to 1e+12"),
        ("recon scan.h5 --mu-shift 0,1e300,0", "X,Y,Z"),
        ("recon scan.h5 --start-angle +-5", "give a number"),
    ],
)
def test_flags_have_limits(words: str, cause: str) -> None:
    assert cause in refused_in_little_memory(f"{words} -o image.h5")
