"""Where to sample or scatter, and what is done to each value on the way."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, SupportsComplex, SupportsFloat, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arguments import lengths, numbers
from ._dispatch import is_dask
from ._kinds import KINDS, dtype_of
from ._move import Shape
from ._operands import memories, operand

_FIELD, _VALUES = 0, 1
_OWN_OPTIONS = frozenset(["weights", "taps", "mesh", "mix", "swizzle"])
_PLAIN_OPTIONS = frozenset(["cubic_a", "device", "edge", "fill", "missing", "threads"])
_PLAIN_TYPES = frozenset(map(np.dtype, "bBhHiIfd"))


class PoolOptions(TypedDict, total=False):
    """The keyword arguments that all calls on points share. See `sample`."""

    mesh: bool | ArrayLike
    weights: Any
    mix: ArrayLike | None
    swizzle: Sequence[int] | None
    taps: Any
    cubic_a: float
    fill: SupportsFloat | SupportsComplex | None
    fill_beyond_centers: bool
    blank: int | None
    out_blank: int | None
    missing: Literal["spread", "skip"]
    device: str | None
    threads: int | None


def _mesh_steps(mesh: Any, axes: int) -> tuple[float, ...]:
    if not 1 <= axes <= 3:
        raise ValueError(f"a mesh has 1 to 3 axes, not {axes}")
    if mesh is True:
        return (0,) * axes
    steps = numbers("mesh", mesh, "pix")
    if steps.shape not in ((), (axes,)) or not (steps > 0).all():
        raise ValueError(f"mesh must be True, or 1 or {axes} steps above 0, not {mesh}")
    return tuple(np.full(axes, steps).tolist())


def sample_plainly(field: Any, points: Any, out: Any, filter: str, options: Any) -> Any:
    """A short way for the commonest sample: one layer, and arrays of one kind and, but for
    the points, one native type. None for any other."""
    kind = KINDS.get(type(field))
    if not kind or type(points) is not type(field) or not _PLAIN_OPTIONS.issuperset(options):
        return None
    shape, dtype = tuple(points.shape), kind.dtype_of(field)
    if shape[-1:] != (field.ndim,) or not 1 <= field.ndim <= 3 or dtype not in _PLAIN_TYPES:
        return None
    if out is None:
        out = kind.empty(field, shape[:-1], dtype)
    elif type(out) is not type(field) or out.shape != shape[:-1] or out.dtype != field.dtype:
        return None
    arrays = kind.memory(field, False), kind.memory(out, True), kind.memory(points, False)
    options["filter"], queue = filter, kind.queue(field)
    _core.on_points(
        (*arrays, None, None, None, None), None, (), (), False, False, False, options, queue
    )
    return out


@dataclass(slots=True)
class PointList:
    points: Any
    interleaved: bool
    weights: Any = None
    taps: Any = None
    mix: Any = None
    ids: Any = None
    swizzle: tuple[int, ...] = ()
    steps: tuple[float, ...] = ()
    """Of a mesh. Empty for points that are all given."""

    @classmethod
    def taken_from(cls, options: Any, points: Any, interleaved: bool) -> "PointList":
        """Leaves in `options` only those that warps have too."""
        self = cls(operand(points, "pix"), interleaved)
        shape = self.points.shape
        if not shape or not 1 <= shape[-1] <= 3:
            raise ValueError(f"points has the shape {tuple(shape)}, but must end in 1, 2 or 3")
        if not _OWN_OPTIONS.isdisjoint(options):
            self._take(options)
        return self

    def _take(self, options: Any) -> None:
        if (weights := options.pop("weights", None)) is not None:
            self.weights = operand(weights, "")
        if (taps := options.pop("taps", None)) is not None:
            self.taps = operand(taps, "")
        if (mesh := options.pop("mesh", False)) is not False:
            self.steps = _mesh_steps(mesh, self.axes)
        if (mix := options.pop("mix", None)) is not None:
            self.mix = operand(mix, "")
            if self.mix.ndim != 2:
                raise ValueError(f"mix has the shape {tuple(self.mix.shape)}, but needs 2 axes")
        if (swizzle := options.pop("swizzle", None)) is not None:
            self.swizzle = tuple(map(operator.index, swizzle))
            if not 1 <= len(self.swizzle) <= 4:
                raise ValueError(f"swizzle names {len(self.swizzle)} components, not 1 to 4")

    @property
    def rank(self) -> int:
        """The number of coordinates in a point."""
        return int(self.points.shape[-1])

    @property
    def axes(self) -> int:
        """The number of axes that count points."""
        return len(self.points.shape) - 1

    @property
    def outputs(self) -> int | None:
        """The number of components in a sample, where they are mixed."""
        return len(self.swizzle) or None if self.mix is None else len(self.mix)

    def is_lazy(self) -> bool:
        return (
            is_dask(self.points)
            or (self.weights is not None and is_dask(self.weights))
            or (self.taps is not None and is_dask(self.taps))
        )

    def shape(self, asked: Any) -> Shape:
        """Of the points. A mesh's nodes do not tell it."""
        own = tuple(self.points.shape[:-1])
        if asked is None and not self.steps:
            return own
        if asked is None or not self.steps:
            raise ValueError("shape gives the size of a mesh's result: give both or neither")
        given = lengths(asked)
        if len(given) != len(own):
            raise ValueError(f"shape is {given}, but the mesh has {len(own)} axes")
        return given

    def reshaped(self, shape: Shape, axes: int, new: Shape, components: int | None) -> Shape:
        """`shape` with `new` for its spatial or point axes, and perhaps other components."""
        layers = len(shape) - axes
        if layers < self.interleaved:
            beside = " and one for components" if self.interleaved else ""
            raise ValueError(f"the data has the shape {shape}, but needs {axes} axes{beside}")
        count = () if components is None else (components,)
        if self.interleaved:
            return shape[: layers - 1] + new + (count or shape[-1:])
        return shape[:layers][: -1 if count else None] + count + new

    def makes_complex(self) -> bool:
        for array in (self.weights, self.taps, self.mix):
            if array is not None and dtype_of(array).kind in "cV":
                return True
        return False

    def run(
        self,
        field: Any,
        values: Any,
        options: Mapping[str, Any],
        *,
        pool: object = None,
        scatters: bool = False,
        add: bool = False,
    ) -> None:
        if scatters and self.swizzle:
            layers = (
                values.shape[self.axes :]
                if self.interleaved
                else values.shape[: values.ndim - self.axes]
            )
            if (layers[-1] if layers else 1) != len(self.swizzle):
                raise ValueError("swizzle must name as many components as the values have")
        arrays, queue = memories(
            (field, values, self.points, self.weights, self.taps, self.mix, self.ids),
            _FIELD if scatters else _VALUES,
        )
        _core.on_points(
            arrays, pool, self.swizzle, self.steps, self.interleaved, scatters, add, options, queue
        )
