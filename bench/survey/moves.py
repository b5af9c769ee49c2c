"""Affine moves of frames and volumes, and those that follow world coordinates."""

import ctypes as c
from functools import partial
from typing import Any

import numpy as np
from library import BUILD, check, lib
from scipy import ndimage

import cubewarp as cw

from . import c_api, peers
from .operation import Array, Arrays, Call, Operation

IDL_FILTERS = {"nearest": "", "linear": ", /interp", "cubic": ", cubic=-0.5"}


def turn(angle: float, scale: float = 1) -> Array:
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    return np.asarray(np.divide([[cos, sin], [-sin, cos]], scale))


def about_middles(linear: Array, source: tuple[int, ...], result: tuple[int, ...]) -> Array:
    before, after = ((np.array(shape[::-1][: len(linear)]) - 1) / 2 for shape in (source, result))
    return np.column_stack([linear, before - linear @ after])


def idl_array(values: Any) -> str:
    if np.ndim(values):
        return "[" + ", ".join(map(idl_array, values)) + "]"
    return f"{values:.17e}".replace("e", "d")


class Warp(Operation):
    """A turn with a shear. A shrunken picture gets an output of its size."""

    axes = 2
    function = "cw_warp"

    def linear(self) -> Array:
        return np.asarray(turn(self.cell.angle, self.cell.scale) @ [[1, 0.15], [0, 0.9]])

    def out_shape(self) -> tuple[int, ...]:
        return self.scaled_shape(min(self.cell.scale, 1))

    def scaled_shape(self, scale: float) -> tuple[int, ...]:
        frames, frame = self.cell.shape[: -self.axes], self.cell.shape[-self.axes :]
        return (*frames, *(max(1, round(n * scale)) for n in frame))

    def prepare(self) -> dict[str, Array]:
        self.out = np.ones(self.out_shape(), self.cell.dtype)
        self.size = self.out.shape[-self.axes :]
        self.matrix = about_middles(self.linear(), self.cell.shape, self.size)
        return {"out": self.out}

    def python(self, a: Arrays, device: str) -> Call:
        return partial(
            cw.warp, a.data, self.matrix, shape=self.size, out=a.out, **self.options(device)
        )

    def c_arguments(self) -> tuple[Any, ...]:
        return c_api.doubles(self.matrix), 1

    def c(self, a: Arrays, device: str) -> Call:
        options = c_api.warp_options(self.cell, device)
        return c_api.call(getattr(lib, self.function), a.data, a.out, *self.c_arguments(), options)

    def has_idl_peer(self) -> bool:
        """IDL's own routines take one frame, have three filters, and never widen them."""
        cell = self.cell
        is_plain = len(cell.shape) == 2 and cell.missing == "spread" and not peers.blur_of(cell)
        return is_plain and cell.filter in IDL_FILTERS

    def idl_peer(self, start: str) -> str:
        return f"{start}{IDL_FILTERS[self.cell.filter]})" if self.has_idl_peer() else ""

    def idl(self) -> tuple[str, str, str]:
        move = f"matrix={idl_array(self.matrix)}, size={list(self.size[::-1])}"
        ours = f"cubewarp_warp(data, {move}, /antialias, {self.idl_options()})"
        return "", ours, self.poly_2d() if self.cell.scale >= 1 else ""

    def poly_2d(self) -> str:
        p, q = (idl_array([[row[-1], row[1]], [row[0], 0]]) for row in self.matrix[:2])
        order = list(IDL_FILTERS).index(self.cell.filter) if self.has_idl_peer() else None
        cubic = IDL_FILTERS["cubic"] if order == 2 else ""
        return "" if order is None else f"poly_2d(data, {p}, {q}, {order}{cubic})"

    def command(self) -> list[str]:
        matrix, size = (",".join(map(str, own)) for own in (self.matrix.flat, self.size[::-1]))
        return ["warp", "data.fits", f"--matrix={matrix}", "--size", size, *self.command_options()]

    def command_options(self) -> list[str]:
        return ["--filter", self.cell.filter, "--missing", self.cell.missing]

    def peers(self) -> dict[str, Call]:
        return peers.affine_peers(self.data, self.matrix, self.out, self.cell)

    def cupy(self, a: Arrays) -> Call:
        return peers.cupy_affine(a.data, self.matrix, a.out, self.cell)


class Rotate(Warp):
    function = "cw_rotate"

    def linear(self) -> Array:
        return turn(self.cell.angle, self.cell.scale)

    def python(self, a: Arrays, device: str) -> Call:
        options: dict[str, Any] = self.options(device) | {"scale": self.cell.scale, "out": a.out}
        return partial(cw.rotate, a.data, self.cell.angle, shape=self.size, **options)

    def c_arguments(self) -> tuple[Any, ...]:
        return c_api.Rotation(self.cell.angle, self.cell.scale), 1

    def idl(self) -> tuple[str, str, str]:
        if self.cell.scale != 1:
            return super().idl()
        start = f"rot(data, {-self.cell.angle}"
        return "", f"cubewarp_{start}, {self.idl_options()})", self.idl_peer(start)


class Shift(Warp):
    function = "cw_shift"
    step = (2.3, -1.6)

    def prepare(self) -> dict[str, Array]:
        arrays = super().prepare()
        self.matrix = np.column_stack([np.eye(2), np.negative(self.step)])
        return arrays

    def python(self, a: Arrays, device: str) -> Call:
        return partial(cw.shift, a.data, self.step, out=a.out, **self.options(device))

    def c_arguments(self) -> tuple[Any, ...]:
        return c_api.doubles(np.array(self.step)), 1

    def idl(self) -> tuple[str, str, str]:
        ours = f"cubewarp_shift(data, {self.step[0]}, {self.step[1]}, {self.idl_options()})"
        return "", ours, self.poly_2d()


class Zoom(Warp):
    function = "cw_zoom"

    def out_shape(self) -> tuple[int, ...]:
        return self.scaled_shape(self.cell.scale)

    def linear(self) -> Array:
        return np.diag(np.divide(self.cell.shape[-2:], self.size)[::-1])

    def python(self, a: Arrays, device: str) -> Call:
        return partial(cw.zoom, a.data, self.cell.scale, out=a.out, **self.options(device))

    def c_arguments(self) -> tuple[Any, ...]:
        return ()

    def idl(self) -> tuple[str, str, str]:
        if self.data.ndim > 2:
            return super().idl()
        start = f"congrid(data, {self.size[1]}, {self.size[0]}, /center"
        return "", f"cubewarp_{start}, /antialias, {self.idl_options()})", self.idl_peer(start)

    def peers(self) -> dict[str, Call]:
        return peers.zoom_peers(self.data, self.matrix, self.out, self.cell)


class Volume(Warp):
    axes = 3
    function = "cw_warp_volume"

    def linear(self) -> Array:
        """The tilt shrinks with the thinnest axis, so that a slab stays in its output."""
        about_z, about_x = np.eye(3), np.eye(3)
        angle = self.cell.angle * min(self.cell.shape) / max(self.cell.shape)
        about_z[:2, :2] = about_x[1:, 1:] = turn(angle)
        return np.asarray(about_x @ about_z / self.cell.scale)

    def peers(self) -> dict[str, Call]:
        out, sigma = np.ones_like(self.out), peers.blur_of(self.cell)
        options = peers.spline_options(self.cell)

        def call() -> Any:
            source = ndimage.gaussian_filter(self.data, sigma) if sigma else self.data
            return ndimage.affine_transform(
                source, peers.by_rows(self.matrix), output=out, **options
            )

        return {"SciPy": call}


def header_of(shape: tuple[int, ...], matrix: Array, axes: tuple[str, str]) -> Any:
    """For an image that `matrix` reads from a grid of arcseconds with its origin on the axes."""
    from astropy.io import fits

    header = fits.Header({"NAXIS": 2, "NAXIS1": shape[-1], "NAXIS2": shape[-2]})
    for i, row in enumerate(np.linalg.inv(matrix[:, :2]) / 3600):
        header[f"CTYPE{i + 1}"], header[f"CUNIT{i + 1}"] = axes[i], "deg"
        header[f"CRPIX{i + 1}"], header[f"CRVAL{i + 1}"] = matrix[i, 2] + 1, 0.0
        header[f"CD{i + 1}_1"], header[f"CD{i + 1}_2"] = row
    return header


SKY = ("RA---TAN", "DEC--TAN")


def centered_header(shape: tuple[int, ...], angle: float, axes: tuple[str, str]) -> Any:
    return header_of(shape, about_middles(turn(angle), shape, (1, 1)), axes)


def cards_of(header: Any) -> bytes:
    return str(header.tostring(endcard=False, padding=False)).encode()


def idl_cards(header: Any) -> str:
    return "[" + ", ".join(f'"{card.image}"' for card in header.cards) + "]"


def fits_library() -> Any:
    return c.CDLL(str(BUILD / "lib" / "libcubewarp_fits.so"))


class Register(Rotate):
    """The peers are given the matrix and write no header, but astropy must read the header."""

    def prepare(self) -> dict[str, Array]:
        self.header = centered_header(self.cell.shape, self.cell.angle, ("HPLN-TAN", "HPLT-TAN"))
        return super().prepare()

    def python(self, a: Arrays, device: str) -> Call:
        options = self.options(device)
        return lambda: cw.register(a.data, self.header, out=a.out, **options)[0]

    def c(self, a: Arrays, device: str) -> Call:
        fits, plan = fits_library(), c_api.Registration()
        make = c_api.call(fits.cw_register_plan, cards_of(self.header), a.data.shape, None, plan)
        options = c_api.warp_options(self.cell, device)
        warp = c_api.call(lib.cw_warp, a.data, a.out, plan.matrix, 1, options)
        return lambda: (make(), warp(), fits.cw_registration_free(c.byref(plan)))

    def idl(self) -> tuple[str, str, str]:
        ours = f"cubewarp_register(data, header, {self.idl_options()})"
        return f"header = {idl_cards(self.header)}", ours, super().idl()[2]

    def command(self) -> list[str]:
        return ["register", "data.fits", *self.command_options()]

    def peers(self) -> dict[str, Call]:
        from astropy.wcs import WCS

        warp = super().peers()["OpenCV"]
        return {"OpenCV": lambda: (WCS(self.header), warp())[1]}

    def cupy(self, a: Arrays) -> Call:
        from astropy.wcs import WCS

        warp = super().cupy(a)
        return lambda: (WCS(self.header), warp())[1]

    def files(self) -> dict[str, tuple[Array, Any]]:
        return {"data.fits": (self.data, self.header)}


class Reproject(Warp):
    """Onto another projection, with pixels so large that no matrix will do."""

    def prepare(self) -> dict[str, Array]:
        shape = self.cell.shape
        self.header = centered_header(shape, self.cell.angle, SKY)
        self.grid = centered_header(shape, 0, ("RA---SIN", "DEC--SIN"))
        for header in self.header, self.grid:
            for key in header["CD?_?"]:
                header[key] *= 3600 * 20 / max(shape[-2:])
        return super().prepare()

    def python(self, a: Arrays, device: str) -> Call:
        options = self.options(device)
        return lambda: cw.reproject(a.data, self.header, self.grid, out=a.out, **options)[0]

    def c(self, a: Arrays, device: str) -> Call:
        fits, options = fits_library(), c_api.warp_options(self.cell, device)
        texts = cards_of(self.header), cards_of(self.grid)
        worlds = c.c_void_p(), c.c_void_p()
        move = c_api.call(fits.cw_reproject, a.data, worlds[0], a.out, worlds[1], options)

        def call() -> None:
            for text, world in zip(texts, worlds, strict=True):
                check(fits.cw_world_parse(text, None, c.byref(world)))
            move()
            for world in worlds:
                fits.cw_world_free(world)

        return call

    def idl(self) -> tuple[str, str, str]:
        first = f"header = {idl_cards(self.header)} & grid = {idl_cards(self.grid)}"
        return first, f"cubewarp_reproject(data, header, grid, {self.idl_options()})", ""

    def command(self) -> list[str]:
        return ["reproject", "data.fits", "--to", "grid.fits", *self.command_options()]

    def files(self) -> dict[str, tuple[Array, Any]]:
        grid = np.zeros(self.size, np.uint8)
        return {"data.fits": (self.data, self.header), "grid.fits": (grid, self.grid)}

    def peers(self) -> dict[str, Call]:
        from astropy.wcs import WCS
        from reproject import reproject_interp

        source, grid = (self.data, WCS(self.header)), WCS(self.grid)
        options = {"return_footprint": False, "roundtrip_coords": False}
        return {"reproject": partial(reproject_interp, source, grid, self.out.shape, **options)}

    def cupy(self, a: Arrays) -> Call:
        return Operation.cupy(self, a)
