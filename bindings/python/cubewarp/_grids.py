"""Grids of world coordinates, and the placing of images on them."""

import importlib
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._arguments import numbers
from ._headers import header_like, text_of, without_cards
from ._kinds import KINDS, instance_of
from ._move import Move, Shape

if TYPE_CHECKING:
    from . import _world


def _library() -> Any:
    try:
        return importlib.import_module("._world", __package__)
    except ImportError as error:
        raise ImportError(
            f"world coordinates need cubewarp's FITS library, with wcslib: {error}"
        ) from error


def is_map(value: object) -> bool:
    return instance_of(value, "sunpy.map", "GenericMap")


def _is_wcs(value: object) -> bool:
    return instance_of(value, "astropy.wcs", "WCS")


def _file_of(value: object) -> tuple[bytes, int] | None:
    """A file's name, alone or with the number of an HDU."""
    name, hdu = value if isinstance(value, tuple) and len(value) == 2 else (value, -1)
    return (os.fsencode(name), hdu) if isinstance(name, str | os.PathLike) else None


def is_grid(value: object) -> bool:
    if value is None or type(value) in KINDS:
        return False
    if type(value) is tuple:
        return _file_of(value) is not None
    is_header = isinstance(value, Mapping) or instance_of(value, "astropy.io.fits", "Header")
    return is_header or is_map(value) or _is_wcs(value) or _file_of(value) is not None


def header_of(value: Any) -> Any:
    """The header of a Map or a WCS, with its size. Anything else stays as it is."""
    if is_map(value):
        height, width = value.data.shape
        return {**value.meta, "naxis1": width, "naxis2": height}
    if not _is_wcs(value):
        return value
    if any((value.cpdis1, value.cpdis2, value.det2im1, value.det2im2)):
        raise ValueError("a header cannot hold this WCS's lookup tables: give its file's name")
    header = value.to_header(relax=True)
    header.update(zip(("NAXIS1", "NAXIS2"), value.pixel_shape or (), strict=False))
    return header


def _observer_of(value: Any) -> dict[str, float]:
    """A Map knows where each mission's headers give that most exactly."""
    if not is_map(value) or not str(value.coordinate_system[0]).upper().startswith("HPLN"):
        return {}
    place = value.observer_coordinate
    return dict(hgln_obs=place.lon.deg, hglt_obs=place.lat.deg, dsun_obs=value.dsun.to_value("m"))


def header_as(model: Any, text: str, without: Sequence[str] = ()) -> Any:
    """A dict where the model is one, and else an astropy Header."""
    if not isinstance(model, Mapping) and not instance_of(model, "astropy.io.fits", "Header"):
        model = importlib.import_module("astropy.io.fits").Header()
    return header_like(model, text, without)


def arcseconds(scale: Any) -> float:
    """0 for None, which the library takes for its default."""
    if scale is None:
        return 0
    per_pixel = "pix" in str(getattr(scale, "unit", ""))
    value = numbers("scale", scale, "arcsec / pix" if per_pixel else "arcsec")
    if value.shape or not value > 0:
        raise ValueError("the scale must be one number of arcseconds above 0")
    return float(value)


class Grid:
    """World coordinates, which a Dask worker makes again from the same arguments."""

    def __init__(self, *arguments: Any) -> None:
        self._arguments = arguments
        make = _library().read if isinstance(arguments[0], bytes) else _library().parse
        self.world: _world.World
        self.world, self.shape, text = make(*arguments)
        self.text: str = text or arguments[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return _remade_grid, self._arguments

    def header_of(self, text: str | None) -> str:
        """An image's header as it is on this grid."""
        result: str = _library().header_on(self.world, text)
        return result


@lru_cache(maxsize=64)
def _remade_grid(*arguments: Any) -> Grid:
    return Grid(*arguments)


def grid_of(name: str, value: Any, shape: Shape = (), resizes: bool = False) -> Grid:
    """`shape` must agree with the header's, unless it `resizes` the grid."""
    file = _file_of(value)
    try:
        if file is None:
            header, observer = header_of(value), _observer_of(value)
            text = text_of(name, header | observer if observer else header)
            is_resized = resizes and shape
            return Grid(without_cards(text, ("NAXIS1", "NAXIS2")) if is_resized else text, *shape)
        grid = Grid(*file)
        if shape and shape != grid.shape:
            raise ValueError(f"the file's image has the shape {grid.shape}, not {shape}")
        return grid
    except ValueError as error:
        raise ValueError(f"{name if file is None else os.fsdecode(file[0])}: {error}") from None


class _Placement(NamedTuple):
    way: object
    overlaps: bool
    note: str | None


@dataclass(frozen=True)
class Route:
    """The way from a grid's pixels to those of an image."""

    image: Grid
    grid: Grid

    @cached_property
    def placement(self) -> _Placement:
        return _Placement(*_library().place(self.image.world, self.grid.world))

    @property
    def map(self) -> object:
        return self.placement.way

    def __reduce__(self) -> tuple[Any, ...]:
        return _remade_route, (self.image, self.grid)

    def move(self) -> Move:
        way = self.placement.way
        if isinstance(way, bytes):
            return Move(way, 2, self.grid.shape)
        return Move(b"", 2, self.grid.shape, route=self)


@lru_cache(maxsize=64)
def _remade_route(image: Grid, grid: Grid) -> Route:
    return Route(image, grid)


def grids_of(headers: Sequence[Any], shapes: Sequence[Shape]) -> list[Grid]:
    if len(headers) != len(shapes):
        raise ValueError(f"{len(headers)} headers for {len(shapes)} images: give one for each")
    return [grid_of(f"frame {i}", headers[i], shape) for i, shape in enumerate(shapes)]


def common_grid(headers: Sequence[Any], *, scale: Any = None) -> Any:
    """The header of a gnomonic grid with north up that holds all the images, for `stack`.

    Parameters
    ----------
    headers
        Of the kinds that `reproject` takes, each with its size. The first gives the coordinate
        system, and whether the result is a dict or an astropy Header.
    scale
        Arcseconds a pixel, or a quantity. The default is that of the finest image.
    """
    grids = grids_of(headers, [()] * len(headers))
    world, _, _ = _library().cover(tuple(grid.world for grid in grids), arcseconds(scale))
    return header_as(
        {} if isinstance(header_of(headers[0]), dict) else None, _library().header_on(world, None)
    )


def place_frames(images: Sequence[Grid], target: Any) -> tuple[list[Any], Shape]:
    """A matrix or a `Route` for each frame, and the shape of the grid."""
    grid = grid_of("the grid", target)
    _library().check_units(tuple(image.world for image in images))
    ways: list[Any] = []
    for index, image in enumerate(images):
        route = Route(image, grid)
        try:
            way, overlaps, note = route.placement
        except ValueError as error:
            raise ValueError(f"frame {index}: {error}") from None
        if note or not overlaps:
            text = note if overlaps else "it does not overlap the grid"
            warnings.warn(f"frame {index}: {text}", stacklevel=5)
        ways.append(np.frombuffer(way).reshape(2, 3) if isinstance(way, bytes) else route)
    return ways, grid.shape
