"""Scans, volumes and tables in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Floats, floats, indices, on_host, with_axes

Attributes = dict[str, int | float | str]
SCAN_AXES = "slices, views, bins"
IMAGE_AXES = "slices, ny, nx"


@dataclass(frozen=True, eq=False)
class Scan:
    """The energy windows of one time slot, with the fields of a scan's HDF5 file. Only the counts are needed.

    Arrays of any type are taken, and kept as NumPy arrays. `dataclasses.replace` makes a changed copy.

    Attributes:
        projections: The counts of one window, as [slices, views, bins].
        windows: The counts of each window, in the order of `acquisition`.
        window: Which of those `projections` is, from 1. `read_scan` shows the usual photopeak.
        additive: The first window's scatter and randoms, in counts, in the same shape.
        slice_normalization: A factor on the tables' normalization, in the same shape.
        angles_deg, radius_mm, view_duration_s, view_start_s: A value for each view, or one for all.
        acquisition: The rest of what a file says, such as the energy window, the nuclide and the position.
    """

    projections: NDArray[Any]
    additive: NDArray[Any] | None = None
    slice_normalization: NDArray[Any] | None = None
    angles_deg: ArrayLike | None = None
    radius_mm: ArrayLike | None = None
    view_duration_s: ArrayLike | None = None
    view_start_s: ArrayLike | None = None
    bin_size_mm: float | None = None
    slice_size_mm: float | None = None
    centre_bin: float | None = None
    acquisition: Attributes = field(default_factory=dict, repr=False)
    windows: Sequence[NDArray[Any]] = field(default=(), repr=False)
    window: int = 1

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("projections", "additive", "slice_normalization"):
            if fields[name] is not None or name == "projections":
                fields[name] = floats(name, fields[name], SCAN_AXES)
        windows = [floats("a window", counts, SCAN_AXES) for counts in self.windows] or [self.projections]
        if not 1 <= self.window <= len(windows):
            raise ValueError(f"window is {self.window}, but there are {len(windows)}: count them from 1")
        windows[self.window - 1] = self.projections
        fields["windows"] = tuple(windows)
        for name in ("angles_deg", "radius_mm", "view_duration_s", "view_start_s"):
            if fields[name] is not None:
                values = on_host(name, fields[name]).astype(np.float64)
                fields[name] = with_axes(name, values, "views") if values.ndim else values.repeat(self.shape[1])

    @property
    def shape(self) -> tuple[int, ...]:
        """(slices, views, bins)"""
        return tuple(self.projections.shape)


class Region(TypedDict):
    """A row of the table of regions. For an image in Bq/ml the total is in Bq. A time slot counts from 1."""

    time_slot: int
    label: int
    voxels: float
    volume_ml: float | None
    total: float
    total_std: float | None
    mean: float
    mean_std: float | None
    maximum: float
    maximum_std: float | None


@dataclass(frozen=True, eq=False)
class Volume:
    """An image with its place in the patient, and what else is known of it. Only the image is needed.

    Attributes:
        image: [slices, ny, nx]; from a gated scan, [time slots, slices, ny, nx].
        affine: The 4 x 4 matrix that takes (ix, iy, iz, 1), for image[iz, iy, ix], to DICOM's patient coordinates in
            mm: x to the left, y to the back and z to the head.
        has_position: False if the affine gives only the voxels' sizes and directions, about an arbitrary origin.
        units: "counts", "Bq/ml", "HU", "1/cm", or empty if they are unknown.
        std: Each voxel's standard deviation, from `uncertainty`.
        regions: A row for each label of `roi`.
        settings: How it was made.
        study: Who was scanned, when and with what.
    """

    image: NDArray[Any]
    affine: NDArray[Any] | None = None
    has_position: bool = True
    units: str = ""
    std: NDArray[Any] | None = None
    regions: list[Region] = field(default_factory=list)
    settings: Attributes = field(default_factory=dict, repr=False)
    study: Attributes = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        fields = vars(self)
        for name in ("image", "std"):
            if fields[name] is not None or name == "image":
                array = on_host(name, fields[name])
                fields[name] = floats(name, array, "time slots, " * (array.ndim == 4) + IMAGE_AXES)
        if self.affine is not None:
            affine = fields["affine"] = on_host("affine", self.affine).astype(np.float64)
            if affine.shape != (4, 4) or affine[3].tolist() != [0, 0, 0, 1]:
                raise ValueError("affine must be 4 x 4, with 0, 0, 0, 1 as its last row")
        fields["has_position"] = bool(self.has_position) and self.affine is not None


def one_volume(name: str, value: Any) -> Volume:
    """The library takes one time slot at a time."""
    volume = value if isinstance(value, Volume) else Volume(floats(name, value, IMAGE_AXES))
    for array in (volume.image, volume.std):
        if array is not None:
            with_axes(name, array, IMAGE_AXES)
    return volume


def one_scan(name: str, value: Any) -> Scan:
    return value if isinstance(value, Scan) else Scan(floats(name, value, SCAN_AXES))


class Tables:
    """A scanner. For view p, bin d and voxel v, A[p, d, v] = LSF[U[p, v], S[p, v] + d] / normalization[p, d].

    The arguments are named as the datasets of a tables file. They are checked and copied, and the attributes of the
    same names cannot be written to.

    Args:
        U, S: Whole numbers, as [views, ny, nx].
        LSF: [rows, length].
        normalization: [views, bins]; 0 marks a dead bin.
        LSF_axial: [rows, taps], to spread each slice over the detector's rows.
        subsets: The views of each subset, as [subsets, views each], padded with -1.
    """

    U: NDArray[np.int32]
    S: NDArray[np.int32]
    LSF: Floats
    normalization: Floats
    LSF_axial: Floats | None
    subsets: NDArray[np.int32] | None
    voxel_size_mm: float | None
    _stored: _core.Tables

    def __init__(
        self,
        U: ArrayLike,
        S: ArrayLike,
        LSF: ArrayLike,
        normalization: ArrayLike,
        LSF_axial: ArrayLike | None = None,
        subsets: ArrayLike | None = None,
        voxel_size_mm: float | None = None,
    ) -> None:
        u, s = indices("U", U, "views, ny, nx"), indices("S", S, "views, ny, nx")
        if u.shape != s.shape:
            raise ValueError(f"U has the shape {u.shape} but S has {s.shape}: give them the same one")
        lsf, factors = floats("LSF", LSF, "rows, length"), floats("normalization", normalization, "views, bins")
        axial = None if LSF_axial is None else floats("LSF_axial", LSF_axial, "rows, taps")
        order = None if subsets is None else indices("subsets", subsets, "subsets, views each")
        if order is not None and order.size == 0:
            raise ValueError("subsets is empty: give it views, or leave it out")
        self._take(_core.Tables(u, s, lsf, factors, axial, order, voxel_size_mm))

    def _take(self, stored: _core.Tables) -> "Tables":
        vars(self).update(stored.fields(), _stored=stored)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("tables cannot be changed: make new ones")

    def __reduce__(self) -> tuple[Any, ...]:
        return Tables, (self.U, self.S, self.LSF, self.normalization, self.LSF_axial, self.subsets, self.voxel_size_mm)

    def __repr__(self) -> str:
        views, ny, nx = self.U.shape
        return f"<osem.Tables: {views} views, {self.normalization.shape[1]} bins, {nx}x{ny} voxels>"


def wrap_tables(stored: _core.Tables) -> Tables:
    return Tables.__new__(Tables)._take(stored)
