"""Reading and writing the command's files. An input's format is found from its content, an output's from its ending."""

from numpy.typing import ArrayLike

from . import _core
from ._call import Call, Path, encoded, keywords
from ._contents import Scan, Tables, Volume, one_scan, one_volume, wrap_tables


def read_scan(path: Path, *, window: int | str | None = None, time_slot: int | None = None) -> Scan:
    """Reads one time slot of a scan, with its counts as they are stored.

    Args:
        window: To read just one: its number from 1, or an energy such as "208keV".
        time_slot: From 1. It is needed for a gated scan.
    """
    with Call(
        keywords(_core.scan_flags), {"projections": encoded(path), "window": window, "time_slot": time_slot}
    ) as call:
        return Scan(**_core.read_scan(call))


def read_volume(path: Path) -> Volume:
    """Reads an image, or a folder of DICOM slices, so that x runs to the patient's left and y to the back."""
    return Volume(**_core.read_volume(encoded(path)))


def read_tables(path: Path, *, like: Scan | None = None, size: int | str | None = None) -> Tables:
    """Reads tables from HDF5. Flat ones may need a scan that they fit, and the grid's size as N or "NXxNY"."""
    views_and_bins = None if like is None else one_scan("like", like).shape[1:]
    return wrap_tables(_core.read_tables(encoded(path), views_and_bins, None if size is None else str(size)))


def write_scan(path: Path, scan: Scan | ArrayLike, *, force: bool = False, identifiers: bool = False) -> None:
    """Writes .h5, .hs, .h33, .nii, .nii.gz or .npy. A file that exists is replaced only with `force`."""
    _core.write_scan(encoded(path), one_scan("scan", scan), bool(force), bool(identifiers))


def write_volume(path: Path, volume: Volume | ArrayLike, *, force: bool = False, identifiers: bool = False) -> None:
    """Writes .h5, .nii, .nii.gz, .hv, .h33, .dcm or .npy; only .h5 holds `std`. `force` replaces a file."""
    _core.write_volume(encoded(path), one_volume("volume", volume), bool(force), bool(identifiers))


def write_tables(path: Path, tables: Tables, *, force: bool = False) -> None:
    """Writes .h5. A file that exists is replaced only with `force`."""
    _core.write_tables(encoded(path), tables._stored, bool(force))
