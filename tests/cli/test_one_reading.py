"""However many pieces a scan is read in, it is opened as seldom as for one."""

import ctypes
import os

import pytest
from cylinder import SIZE_MM, SLICE_MM, VIEWS, counts
from dicom_files import convert, tomo, write
from support import osem

OPEN_OR_CLOSE = 0x20 | 0x10  # Both, since inotify merges equal events that follow one another.


def opens(name: str, command: str) -> int:
    libc = ctypes.CDLL(None)
    watcher = libc.inotify_init1(os.O_NONBLOCK)
    assert libc.inotify_add_watch(watcher, name.encode(), OPEN_OR_CLOSE) >= 0
    osem(command)
    with os.fdopen(watcher, "rb") as events:
        return memoryview(events.read()).cast("I")[1::4].tolist().count(0x20)


@pytest.mark.parametrize(("ending", "most"), [("dcm", 5), ("h5", 9), ("hs", 5)])
def test_a_scan_is_opened_a_few_times(ending: str, most: int) -> None:
    """To note it, to hash it and to read it. HDF5 is also tried in another process, and checked for a writer's lock."""
    views = counts().transpose(1, 0, 2).round().astype("u2")
    write(tomo(views[None, None, None, None], 360 / VIEWS, spacing=(SLICE_MM, SIZE_MM)))
    if ending != "dcm":
        convert("scan.dcm", f"scan.{ending}")
    command = f"recon scan.{ending} --iterations 1 --psf 0,0 --psf-mode 2d -o image.h5 --force"
    assert opens(f"scan.{ending}", command) <= most
