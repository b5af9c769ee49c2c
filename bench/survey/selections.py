"""Compaction and expansion. Only C is given its output."""

import ctypes as c
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from library import code_of, lib

import cubewarp as cw

from . import c_api
from .operation import SEED, Array, Arrays, Call, Inapplicable, Operation, top_value

VALUE_INT = 1


class Where(Operation):
    def prepare(self) -> dict[str, Array]:
        self.limit = round(top_value(self.cell.dtype) * self.cell.amount)
        return {"out": self.in_numpy(np, Arrays(data=self.data)).copy()}

    def in_numpy(self, xp: Any, a: Arrays) -> Any:
        return xp.flatnonzero(a.data < self.limit)

    def python(self, a: Arrays, device: str) -> Call:
        return partial(cw.where, a.data, "<", self.limit, device=device)

    def c_test(self) -> Any:
        return c_api.Test(code_of("comparison", "<"), c_api.Value(VALUE_INT, self.limit))

    def c(self, a: Arrays, device: str) -> Call:
        outputs = c_api.sized(c_api.Outputs, (c.pointer(a.out),))
        options = c_api.sized(c_api.SelectOptions, device.encode())
        return c_api.call(lib.cw_where, a.data, self.c_test(), outputs, None, options)

    def idl(self) -> tuple[str, str, str]:
        return "", f"cubewarp_where(data, less={self.limit})", f"where(data lt {self.limit})"

    def command(self) -> list[str]:
        return ["where", "data.fits", f"--less={self.limit}"]

    def write(self, path: Path) -> None:
        from astropy.io import fits

        indices = self.arrays["out"]
        places = np.unravel_index(indices, self.data.shape)[::-1]
        table = np.rec.fromarrays([*places, self.data.ravel()[indices]])
        stored = table.astype(table.dtype.newbyteorder(">"))
        fits.writeto(path, np.frombuffer(stored, np.uint8))  # astropy's own tables are far slower

    def peers(self) -> dict[str, Call]:
        return {"NumPy": partial(self.in_numpy, np, Arrays(**self.arrays))}

    def cupy(self, a: Arrays) -> Call:
        import cupy

        return partial(self.in_numpy, cupy, a)


class Compact(Where):
    def in_numpy(self, xp: Any, a: Arrays) -> Any:
        return a.data[a.data < self.limit]

    def python(self, a: Arrays, device: str) -> Call:
        return partial(cw.compact, a.data, "<", self.limit, device=device)

    def c(self, a: Arrays, device: str) -> Call:
        options = c_api.sized(c_api.SelectOptions, device.encode())
        return c_api.call(lib.cw_compact, a.data, self.c_test(), a.out, None, options)

    def idl(self) -> tuple[str, str, str]:
        ours = f"cubewarp_where(data, less={self.limit}, values=values)"
        return "", ours, f"data[where(data lt {self.limit})]"

    def command(self) -> list[str]:
        raise Inapplicable


class Expand(Compact):
    """`amount` is the mean count."""

    def prepare(self) -> dict[str, Array]:
        counts = np.random.default_rng(SEED + 5).poisson(self.cell.amount, self.cell.shape)
        return {"counts": counts, "out": np.repeat(self.data, counts.ravel())}

    def in_numpy(self, xp: Any, a: Arrays) -> Any:
        return xp.repeat(a.data, a.counts.ravel())

    def python(self, a: Arrays, device: str) -> Call:
        return partial(cw.expand, a.data, a.counts, device=device)

    def c(self, a: Arrays, device: str) -> Call:
        outputs = c_api.sized(
            c_api.Outputs, (None, None, None, c.pointer(a.data), c.pointer(a.out))
        )
        options = c_api.sized(c_api.SelectOptions, device.encode())
        return c_api.call(lib.cw_expand, a.counts, outputs, None, options)

    def idl(self) -> tuple[str, str, str]:
        return "", "cubewarp_expand(data, counts)", ""
