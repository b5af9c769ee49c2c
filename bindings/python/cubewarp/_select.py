"""Stream compaction, expansion and the prefix sum."""

import math
import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._columns import Columns, memory_of, moved_type, take_apart
from ._dispatch import is_dask
from ._host import empty_on_host
from ._kinds import HOST, Kind, kind_of_out
from ._types import COMPLEX32, native

Op: TypeAlias = Literal["nonzero", "<", "<=", "==", "!=", ">=", ">", "between", "finite"]
_Test: TypeAlias = tuple[str, Any, Any, int]
_Options: TypeAlias = dict[str, object]

_INDEX = np.dtype(np.int64)
_NONZERO: _Test = ("nonzero", None, None, 0)
_INDICES, _COORDINATES, _RANKS = range(3)  # places among the outputs


def _number(data: Any, value: Any) -> Any:
    unit = getattr(data, "unit", None)
    if hasattr(value, "to_value"):
        value = value.to_value("" if unit is None else unit)
    elif hasattr(data, "to_value") and value and np.isfinite(value):  # as astropy compares
        value = sys.modules["astropy.units"].Quantity(value).to_value(unit)
    if np.ndim(value) or np.ma.is_masked(value):
        raise TypeError("value must be one number: compare two arrays first, and pass the mask")
    if isinstance(value, np.ndarray | np.generic | int | float | complex | str | None):
        return value[()] if isinstance(value, np.ndarray) else value
    return value.item() if hasattr(value, "item") else value


def _test(data: Any, kind: Kind, array: Any, op: Op | None, value: Any) -> _Test:
    """NumPy's scalars bring their own precision to a comparison, and Python's bring none."""
    is_plain = type(value) is float or (type(value) is int and -(2**63) <= value < 2**64)
    if value is None or (is_plain and not hasattr(data, "unit")):
        return "nonzero" if op is None else op, value, None, 0
    pair = op == "between" and isinstance(value, list | tuple) and len(value) == 2
    numbers = [_number(data, item) for item in (value if pair else (value, None))]
    dtype = kind.dtype_of(array)
    dtype = np.dtype(np.float16) if dtype == COMPLEX32 else dtype
    typed = [item.dtype for item in numbers if isinstance(item, np.number)]
    precision = 0
    if typed and any(item.kind in "fc" for item in (dtype, *typed)):
        floating = [item for item in numbers if type(item) in (float, complex)]
        precision = min(np.finfo(np.result_type(dtype, *typed, *floating)).bits, 64)
    for i, item in enumerate(numbers):
        if dtype.kind in "biu" and isinstance(item, int) and not -(2**63) <= item < 2**64:
            numbers[i] = math.inf if item > 0 else -math.inf
    return "nonzero" if op is None else op, numbers[0], numbers[1], precision


class _Job:
    """An array with its test, or with None if it holds counts, and the values that it selects."""

    __slots__ = ("array", "main", "memory", "options", "queue", "shape", "test", "values")

    def __init__(
        self, chooser: Columns, test: _Test | None, values: Columns | None, options: _Options
    ) -> None:
        self.test, self.values, self.options = test, values, options
        self.array, self.main = chooser.arrays[0], values or chooser
        self.shape = tuple(self.array.shape)
        if chooser.kind is HOST:  # whose buffers may hold anything
            native(self.array.dtype)
        self.memory = chooser.kind.memory(self.array, False)
        self.queue = chooser.kind.queue(self.array)
        if values is None or values is chooser:
            return
        if chooser.kind not in (values.kind, HOST) and values.kind is not HOST:
            raise TypeError("the mask or counts must be the data's kind of array, or NumPy's")
        if tuple(values.arrays[0].shape[: len(self.shape)]) != self.shape:
            raise ValueError(
                f"the data's shape, {tuple(values.arrays[0].shape)}, does not begin with that of "
                f"the mask or counts, {self.shape}"
            )
        self.queue = self.queue or values.kind.queue(values.arrays[0])

    def count(self) -> int:
        return _core.select_into(self.memory, self.test, self.options, self.queue, None)

    def anew(self, numbers: Sequence[int], complement: bool) -> Any:
        """The values if there are any, then the numbers; and the same again for the complement."""
        main, axes = self.main, len(self.shape)
        kind, like = main.kind, main.arrays[0]
        sides: list[Any] = []

        def prepare(count: int) -> Any:
            writes = []
            for length in (count, math.prod(self.shape) - count) if complement else (count,):
                outputs: list[object] = [None] * 5
                counted, moved = [], []
                shape: tuple[int, ...]
                for place in numbers:
                    shape = (length, axes) if place == _COORDINATES else (length,)
                    counted.append(kind.empty(like, shape, _INDEX))
                    outputs[place] = kind.memory(counted[-1], True)
                for array in main.arrays if self.values else ():
                    shape = (length, *array.shape[axes:])
                    moved.append(kind.empty(array, shape, moved_type(kind, array)))
                    outputs[3:] = memory_of(kind, array, False), memory_of(kind, moved[-1], True)
                    writes.append((bool(sides), tuple(outputs)))
                    outputs = [None] * 5
                if not moved:
                    writes.append((bool(sides), tuple(outputs)))
                sides.append((moved, counted))
            return writes

        _core.select_anew(self.memory, self.test, self.options, self.queue, prepare)
        results = []
        for moved, counted in sides:
            if moved:
                results.append(main.rebuild(*moved))
            results += map(main.rebuild_numbers, counted)
        return results[0] if len(results) == 1 else tuple(results)

    def into(self, out: Any, place: int | None) -> Any:
        """Writes the values, or the numbers of that place. Gives the part of `out` that is used."""
        kind = _kind_of_out(self.main.kind, out)
        outputs: list[object] = [None] * 5
        if place is not None:
            outputs[place] = kind.memory(out, True)
        else:
            source = self.main.arrays[0]
            if len(self.main.arrays) > 1:
                raise TypeError("out cannot take the mask of a masked array")
            if moved_type(kind, out) != moved_type(kind, source):
                raise TypeError(f"out holds {out.dtype}, but the data holds {source.dtype}")
            outputs[3:] = memory_of(self.main.kind, source, False), memory_of(kind, out, True)
        count = _core.select_into(self.memory, self.test, self.options, self.queue, tuple(outputs))
        return out[:count] if place is not None else self.main.rebuild(out[:count])


def _one_from_ndarray(array: Any, test: _Test | None, values: Any, options: _Options) -> Any:
    """What `_Job.anew` gives for numbers of one shape, or else indices, in half of its time."""
    native(array.dtype)
    dtype, made = _INDEX if values is None else native(values.dtype), []

    def prepare(count: int) -> Any:
        made.append(out := empty_on_host((count,), dtype))
        indices, moved = (out, None) if values is None else (None, out)
        return [(False, (indices, None, None, values, moved))]

    _core.select_anew(array, test, options, 0, prepare)
    return made[0]


def _is_plain(data: Any) -> bool:
    return type(data) is np.ndarray and data.ndim > 0 and data.dtype.kind in "biufc"


def _kind_of_out(kind: Kind, out: Any) -> Kind:
    own = kind_of_out(kind, out)
    if own is None:
        raise TypeError(f"out is a {type(out).__name__}, which does not suit the data's kind")
    return own


def _tested(data: Any, op: Op | None, value: Any, values: Any, options: _Options) -> _Job:
    """`values` is the array to select from, which may be the data, or None."""
    chooser = take_apart(data)
    source = None if values is None else chooser if values is data else take_apart(values)
    test = _test(data, chooser.kind, chooser.arrays[0], op, value)
    if len(chooser.arrays) > 1:  # a masked element never passes
        flags = np.zeros(chooser.arrays[0].shape, bool)
        flags.flat[_Job(chooser, test, None, options).anew([_INDICES], False)] = True
        chooser, test = take_apart(flags & ~chooser.arrays[1]), _NONZERO
    return _Job(chooser, test, source, options)


def _counts(counts: Any) -> Columns:
    columns = take_apart(counts)
    if len(columns.arrays) > 1 and columns.arrays[1].any():
        raise ValueError("counts has masked entries")
    if isinstance(counts, list | tuple) and not columns.arrays[0].size:
        return take_apart(columns.arrays[0].astype(_INDEX))
    return columns


def _one_result(out: Any, **extras: bool) -> None:
    for name, wanted in extras.items():
        if wanted and out is not None:
            raise ValueError(f"out takes one result, so it cannot go with {name}")


def count(
    data: Any,
    op: Op | None = None,
    value: Any = None,
    *,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """How many elements pass a test, which is as for `where`."""
    options: _Options = {"device": device, "threads": threads}
    if is_dask(data):
        from ._select_dask import count_lazily

        return count_lazily(count, data, op, value, options)
    return _tested(data, op, value, None, options).count()


def where(
    data: Any,
    op: Op | None = None,
    value: Any = None,
    *,
    coordinates: bool = False,
    complement: bool = False,
    out: Any = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """The flat int64 indices, in order, of the elements for which `data op value` holds.

    With no `op` they are the non-zero ones. "between" takes a pair, and includes both ends;
    "finite" takes no value. The answers are NumPy's, and a masked element never passes.

    `coordinates` gives a row (x, y, ...) for each in place of its index, as `sample` takes them.
    `complement` gives a pair: the kept elements, and all the others. With `out`, which must be
    long enough, the result is its first part.
    """
    options: _Options = {"device": device, "threads": threads}
    if out is None and not (coordinates or complement) and _is_plain(data):
        return _one_from_ndarray(data, _test(data, HOST, data, op, value), None, options)
    _one_result(out, complement=complement)
    if is_dask(data):
        from ._select_dask import where_lazily

        return where_lazily(where, data, op, value, coordinates, complement, out, options)
    job = _tested(data, op, value, None, options)
    place = _COORDINATES if coordinates else _INDICES
    return job.anew([place], bool(complement)) if out is None else job.into(out, place)


def compact(
    data: Any,
    op: Op | None = None,
    value: Any = None,
    *,
    mask: Any = None,
    complement: bool = False,
    out: Any = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """The elements that pass a test, in order. The arguments are as for `where`.

    With `mask`, the test is of that array instead. Its shape is the data's, or the first part of
    it: the other axes then make up records that move whole, as do structures and strings.
    """
    options: _Options = {"device": device, "threads": threads}
    if out is None and mask is None and not complement and _is_plain(data):
        return _one_from_ndarray(data, _test(data, HOST, data, op, value), data, options)
    _one_result(out, complement=complement)
    if is_dask(data):
        from ._select_dask import compact_lazily

        return compact_lazily(compact, data, op, value, mask, complement, out, options)
    job = _tested(data if mask is None else mask, op, value, data, options)
    return job.anew([], bool(complement)) if out is None else job.into(out, None)


def expand(
    values: Any,
    counts: Any,
    *,
    index: bool = False,
    rank: bool = False,
    out: Any = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """Each value `counts[i]` times, in order. A negative count or an overflow is an error.

    `counts` is one integer for all, or has the shape that `compact` allows a mask. `index` adds
    each copy's flat index in `counts` to the result, and `rank` its number among its like, from 0.
    """
    options: _Options = {"device": device, "threads": threads}
    is_plain = _is_plain(values) and _is_plain(counts) and values.shape == counts.shape
    if is_plain and out is None and not (index or rank):
        return _one_from_ndarray(counts, None, values, options)
    _one_result(out, index=index, rank=rank)
    if is_dask(values):
        from ._select_dask import expand_lazily

        return expand_lazily(expand, values, counts, index, rank, out, options)
    source = take_apart(values)
    if isinstance(counts, int | np.number):
        counts = np.broadcast_to(counts, source.arrays[0].shape)
    job = _Job(_counts(counts), None, source, options)
    numbers = [_INDICES] * bool(index) + [_RANKS] * bool(rank)
    return job.anew(numbers, False) if out is None else job.into(out, None)


def scan(
    counts: Any,
    *,
    inclusive: bool = False,
    out: Any = None,
    device: str | None = None,
    threads: int | None = None,
) -> Any:
    """For each count, the int64 sum of those before it: where `expand` puts its first copy.

    `inclusive` adds the count itself, as `cumsum` does. The result is flat. A negative count or an
    overflow is an error.
    """
    options: _Options = {"device": device, "threads": threads}
    if is_dask(counts):
        from ._select_dask import scan_lazily

        return scan_lazily(scan, counts, inclusive, out, options)
    job = _Job(_counts(counts), None, None, options)
    kind = job.main.kind if out is None else _kind_of_out(job.main.kind, out)
    sums = kind.empty(job.array, (math.prod(job.shape),), _INDEX) if out is None else out
    _core.scan(job.memory, None, job.options, job.queue, (kind.memory(sums, True), inclusive))
    return job.main.rebuild_numbers(sums) if out is None else out
