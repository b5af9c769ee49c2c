"""One cell's inputs, and the ways to run it."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Cell

Array = NDArray[Any]
Arrays = SimpleNamespace  # an operation's arrays by name, in the form that an interface takes
Call = Callable[[], Any]
SEED = 90210


class Inapplicable(Exception):
    """This interface or device cannot be asked for this cell."""


@lru_cache(2)
def values_of(shape: tuple[int, ...], dtype: str) -> Array:
    random = np.random.default_rng(SEED)
    if np.dtype(dtype).kind in "iu":
        return random.integers(0, top_value(dtype), shape, np.dtype(dtype).type)
    values = top_value(dtype) * random.random(shape, np.float32)
    return np.asarray(values + 1j * values[::-1] if "complex" in dtype else values, dtype)


def top_value(dtype: str) -> int:
    return 120 if np.dtype(dtype).itemsize == 1 else 12000


def pixels_of(cell: Cell) -> Array:
    data = values_of(cell.shape, cell.dtype)
    if cell.holes:
        data = np.where(
            np.random.default_rng(SEED + 1).random(cell.shape) < cell.holes, np.nan, data
        )
    if cell.view == "strided":
        return data.repeat(2, -1)[..., ::2]
    if cell.view == "transposed":
        return data.swapaxes(-1, -2).copy().swapaxes(-1, -2)
    return data.astype(data.dtype.newbyteorder(">")) if cell.view == "big-endian" else data


def floating(dtype: str) -> Any:
    return np.result_type(dtype, np.float32)


class Operation:
    """Each method prepares a call, which is then timed. Calls in Python return their result."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.data = pixels_of(cell)
        self.arrays = {"data": self.data} | self.prepare()

    def prepare(self) -> dict[str, Array]:
        """The other arrays. `out` is for the result."""
        raise NotImplementedError

    def python(self, a: Arrays, device: str) -> Call:
        raise NotImplementedError

    def c(self, a: Arrays, device: str) -> Call:
        raise NotImplementedError

    def idl(self) -> tuple[str, str, str]:
        """Statements to run first, our expression, and that of IDL's own routine or nothing."""
        raise NotImplementedError

    def command(self) -> list[str]:
        """The arguments but for the output and the device."""
        raise Inapplicable

    def files(self) -> dict[str, tuple[Array, Any]]:
        """What the command reads: data and header by name."""
        return {"data.fits": (self.data, None)}

    def write(self, path: Path) -> None:
        """Writes with astropy what the command writes."""
        from astropy.io import fits

        fits.writeto(path, self.arrays["out"])

    def peers(self) -> dict[str, Call]:
        raise NotImplementedError

    def cupy(self, a: Arrays) -> Call:
        raise Inapplicable

    def idl_options(self) -> str:
        return f"filter='{self.cell.filter}', skip_missing={int(self.cell.missing == 'skip')}"

    def options(self, device: str) -> dict[str, Any]:
        return {"filter": self.cell.filter, "missing": self.cell.missing, "device": device}
