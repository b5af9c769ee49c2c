"""Sampling at arbitrary points, and its transpose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from numpy.typing import DTypeLike

from . import _masked
from ._arguments import lengths
from ._dispatch import as_array, is_dask, resample
from ._kinds import dtype_of
from ._move import Edge, Filter, Shape
from ._point_list import PointList, PoolOptions, sample_plainly
from ._types import BOOL, complex_type


class PointOptions(PoolOptions, total=False):
    """The keyword arguments that `sample` and `scatter` share."""

    edge: Edge


@dataclass(slots=True)
class AtPoints:
    """An `Operation`: a sample or a scatter."""

    where: PointList
    shape: Shape
    """Of the result's points, or of its grid."""
    components: int | None
    scatters: bool = False
    add: bool = False

    def result_shape(self, data_shape: Shape) -> Shape:
        axes = self.where.axes if self.scatters else self.where.rank
        return self.where.reshaped(data_shape, axes, self.shape, self.components)

    def run(self, data: Any, out: Any, options: Mapping[str, Any]) -> None:
        if self.scatters:
            self.where.run(out, data, options, scatters=True, add=self.add)
        else:
            self.where.run(data, out, options)


def _apply(data: Any, call: AtPoints, out: Any, dtype: Any, options: Mapping[str, Any]) -> Any:
    if dtype is None and out is None and call.where.makes_complex():
        dtype = complex_type(dtype_of(data))
    if is_dask(data) or call.where.is_lazy():
        from ._points_dask import at_points_lazily

        return at_points_lazily(data, call, out, dtype, options)
    return resample(data, call, out, dtype, options)


def sample(
    field: Any,
    points: Any,
    *,
    filter: Filter = "cubic",
    interleaved: bool = False,
    shape: Sequence[int] | int | None = None,
    out: Any = None,
    dtype: DTypeLike | None = None,
    **options: Unpack[PointOptions],
) -> Any:
    """Interpolates a field at arbitrary points. See `warp` for the other arguments.

    Parameters
    ----------
    field
        Any array that `warp` takes. Its last 1, 2 or 3 axes are sampled. The axis before them
        counts components, and earlier ones count frames.
    points
        Of shape (..., 1), (..., 2) or (..., 3), in x, y, z order. One that is masked or not finite
        gives `fill`.
    filter
        Any but "area". No filter is stretched.
    interleaved
        The components are on the last axis, of the field and of the result.
    mesh, shape
        With `mesh`, the points are the nodes of a coarse map, which is interpolated linearly over
        a result of `shape`. True spreads them from the first pixel to the last. A step, or
        (sx, sy[, sz]), puts node i on pixel i * step.
    mix
        A real or complex matrix of up to 4×4 in host memory: each sample becomes ``mix @ sample``.
    swizzle
        For each component of the result, the field's component that it is.
    weights
        A real or complex factor for each point, applied last.
    taps
        Real or complex weights of neighbours, used as they are in place of the filter. The last
        axes match the field's, and the points' axes may come first. An odd number lies about the
        nearest pixel, and an even number about the position.
    dtype
        By default the field's, made complex if `mix`, `weights` or `taps` is.

    Returns
    -------
    `out`, or a new array of the field's kind, with ``points.shape[:-1]`` for the sampled axes.
    """
    is_plain = shape is None and dtype is None and not interleaved
    if is_plain and (result := sample_plainly(field, points, out, filter, options)) is not None:
        return result
    where = PointList.taken_from(options, points, interleaved)
    call = AtPoints(where, where.shape(shape), where.outputs)
    return _apply(as_array(field)[0], call, out, dtype, {**options, "filter": filter})


def _grid(shape: Any, out: Any, where: PointList) -> tuple[Shape, int | None]:
    """The grid's spatial shape, and its number of components where they are mixed."""
    if shape is None and out is None:
        raise TypeError("scatter needs the grid's shape, or out")
    given = tuple(out.shape) if shape is None else lengths(shape)
    if len(given) < where.rank or (shape is not None and len(given) > where.rank):
        raise ValueError(f"the grid's shape is {given}, but a point has {where.rank} coordinates")
    spatial = (given[:-1] if shape is None and where.interleaved else given)[-where.rank :]
    if not where.swizzle:
        return spatial, None if where.mix is None else where.mix.shape[1]
    if out is None:
        return spatial, max(*where.swizzle, 0) + 1
    own = out.shape[-1:] if where.interleaved else out.shape[: -where.rank]
    return spatial, own[-1] if own else 1


def scatter(
    values: Any,
    points: Any,
    shape: Sequence[int] | int | None = None,
    *,
    filter: Filter = "linear",
    interleaved: bool = False,
    add: bool = False,
    out: Any = None,
    dtype: DTypeLike | None = None,
    **options: Unpack[PointOptions],
) -> Any:
    """Shares each value among the pixels that `sample` would read at its point.

    It is the transpose of `sample` with the same arguments and ``fill=0``: nothing is conjugated,
    and points outside are dropped. The order of the points does not change a bit of the result.

    Parameters
    ----------
    values
        Shaped as `sample`'s result. A missing value makes its pixels missing, unless
        ``missing="skip"`` drops it.
    shape
        Of the grid, without components or frames, in NumPy's order. By default that of `out`.
    add
        Add to what `out` holds. Masked values then count as NaN, and `out` has no mask.
    dtype
        By default that of the values. Integers round and saturate, so ask for a floating type to
        keep their shares.
    """
    where = PointList.taken_from(options, points, interleaved)
    values = as_array(values)[0]
    if add:
        if out is None or _masked.is_masked(out) or dtype_of(out) == BOOL:
            raise TypeError("add needs out: an array of numbers, with no mask")
        values = _masked.with_nan(values) if _masked.is_masked(values) else values
    call = AtPoints(where, *_grid(shape, out, where), scatters=True, add=add)
    return _apply(values, call, out, dtype, {**options, "filter": filter})
