"""Times one cell through each interface. Times are in seconds."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from statistics import median_low
from typing import Any

import library
import numpy as np

import cubewarp as cw

from .operation import Array, Arrays, Call, Inapplicable, Operation

RESIDENT = "resident-"  # before a device's name: the arrays are there already
SLOW = 0.25  # a call that takes longer needs no warm-up
MOST_CALLS = 200
THREADS = cw.devices()[0].units
IDL_TYPES = {"uint8": 1, "int16": 2, "int32": 3, "float32": 4, "float64": 5, "complex64": 6}
IDL_TYPES |= {"complex128": 9, "uint16": 12, "uint32": 13, "int64": 14, "uint64": 15}
NOT_IN_FITS = ("float16", "complex64", "complex128")
IDL_TIMING = """
  times = []
  if {warm} then result = {call}
  repeat begin
    result = 0 & start = systime(/seconds) & result = {call}
    times = [times, systime(/seconds) - start]
  endrep until times[-1] gt {slow} || (n_elements(times) gt 2 && total(times) gt {budget}) $
    || n_elements(times) eq {most}
  print, 'seconds', median([times])
"""


@dataclass
class Timing:
    seconds: float
    name: str = ""
    result: Any = None


def on_host(result: Any) -> Array:
    return np.asarray(result.get() if hasattr(result, "get") else result)


def alike(ours: Array, theirs: Array) -> bool:
    """Whether a peer did the same job. Peers differ in rounding, rims, filters and holes."""
    if ours.size != theirs.size:
        return False
    middle = tuple(slice(n // 3, n // 3 + min(max(n // 3, 1), 300)) for n in ours.shape)
    a, b = (own.reshape(ours.shape)[middle].real.astype(float).ravel() for own in (ours, theirs))
    valid = np.isfinite(a) & np.isfinite(b)
    if valid.sum() < 30 or np.array_equal(a, b):
        return True
    # Not by np.corrcoef, whose BLAS threads would spin through the next timing.
    a, b = (own[valid] - own[valid].mean() for own in (a, b))
    return bool((a * b).sum() > 0.6 * np.sqrt((a * a).sum() * (b * b).sum()))


@cache
def copiers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS)


def wait_for_cupy() -> None:
    import cupy

    cupy.cuda.Device().synchronize()


class Trial:
    def __init__(self, job: Operation, budget: float, folder: Path) -> None:
        self.job, self.budget, self.folder = job, budget, folder
        self.notes: list[str] = []

    def time(self, call: Call, wait: Call | None = None, name: str = "") -> Timing:
        """The median of several calls. On a GPU, which is waited for, the first may compile."""
        times: list[float] = []
        spent = 0.0
        while not times or (
            times[-1] < SLOW and (len(times) < 3 or spent < self.budget) and len(times) < MOST_CALLS
        ):
            if wait and not times:
                call()
                wait()
            result, start = None, time.perf_counter()
            result = call()
            if wait:
                wait()
            times.append(time.perf_counter() - start)
            spent += times[-1]
        return Timing(median_low(times), name, result)

    def time_files(self, call: Call) -> float:
        """Filling pages that the system has never used can take many times as long."""
        return min(self.time(call).seconds for _ in range(2))

    # ---- Peers and limits ----

    @cached_property
    def host_peer(self) -> Timing | None:
        timings = []
        try:
            for name, call in self.job.peers().items():
                timings.append(self.time(call, name=name))
        except ImportError as error:
            self.notes.append(f"the peer {error.name} is absent")
        return min(timings, key=lambda timing: timing.seconds, default=None)

    @cached_property
    def cupy_arrays(self) -> Arrays:
        import cupy

        return Arrays(**{name: cupy.asarray(own) for name, own in self.job.arrays.items()})

    @cached_property
    def cupy_peer(self) -> Timing | None:
        try:
            return self.time(self.job.cupy(self.cupy_arrays), wait_for_cupy, "CuPy")
        except Exception as error:
            self.notes.append(f"CuPy cannot do it: {error!r:.80}")
            return None

    def peer(self, device: str) -> Timing | None:
        return self.cupy_peer if device.startswith(RESIDENT) else self.host_peer

    def copied_bytes(self) -> int:
        """A copy of so many reads and writes as much as the job's arrays hold."""
        return sum(own.nbytes for own in self.job.arrays.values()) // 2

    @cached_property
    def host_copy(self) -> float:
        source, target = np.ones((2, THREADS, self.copied_bytes() // THREADS), np.uint8)
        alone = partial(np.copyto, target, source)
        calls = alone, lambda: list(copiers().map(np.copyto, target, source))
        return min(self.time(call).seconds for call in calls[: 1 + (source.size > 1e6)])

    @cached_property
    def device_copy(self) -> float:
        try:
            import cupy
        except ImportError:
            return np.nan
        source, target = cupy.ones((2, self.copied_bytes()), np.uint8)
        copy = partial(target.data.copy_from_device_async, source.data, source.nbytes)
        return self.time(copy, wait_for_cupy).seconds

    def copy_limit(self, device: str) -> float:
        return self.device_copy if device.startswith(RESIDENT) else self.host_copy

    # ---- Interfaces: each gives our time and the peer's ----

    def compared(self, ours: Timing, device: str) -> tuple[float, Timing | None]:
        peer = self.peer(device)
        if peer and not alike(on_host(ours.result), on_host(peer.result)):
            self.notes.append(f"{peer.name}'s result is not that of {device}, so it is left out")
            peer = None
        return ours.seconds, peer

    def is_resident(self, device: str) -> bool:
        if device.startswith(RESIDENT) and self.job.cell.view != "packed":
            raise Inapplicable
        return device.startswith(RESIDENT)

    def python(self, device: str) -> tuple[float, Timing | None]:
        name, arrays = device.removeprefix(RESIDENT), Arrays(**self.job.arrays)
        wait: Call | None = None if name in ("cpu", "auto") else partial(cw.synchronize, name)
        if self.is_resident(device) and name == "cuda":
            arrays, wait = self.cupy_arrays, wait_for_cupy
        elif self.is_resident(device):
            arrays = Arrays(**{key: cw.to_device(own, name) for key, own in vars(arrays).items()})
        return self.compared(self.time(self.job.python(arrays, name), wait), device)

    def c(self, device: str) -> tuple[float, Timing | None]:
        name, resident = device.removeprefix(RESIDENT), self.is_resident(device)
        out = self.job.arrays["out"]
        out[...] = 0
        place = partial(library.upload, device=name) if resident else library.view
        arrays = Arrays(**{key: place(own) for key, own in self.job.arrays.items()})
        with ExitStack() as stack:
            if resident:
                stack.callback(library.free, *vars(arrays).values())
            wait = None if name in ("cpu", "auto") else partial(library.wait, arrays.out)
            ours = self.time(self.job.c(arrays, name), wait)
            ours.result = library.download(arrays.out, out) if resident else out
        return self.compared(ours, device)

    def idl(self, device: str) -> tuple[float, Timing | None]:
        cell = self.job.cell
        if self.is_resident(device) or cell.view != "packed" or cell.dtype not in IDL_TYPES:
            raise Inapplicable
        first, *calls = self.job.idl()
        lines = ["pro timed", "compile_opt idl2"]
        for name, own in self.job.arrays.items():
            if name not in ("out", "weight"):
                own.tofile(self.folder / name)
                kind, lengths = IDL_TYPES[own.dtype.name], list(own.shape[::-1])
                lines.append(f"{name} = make_array({lengths}, type={kind}, /nozero)")
                lines.append(f"openr, 1, '{name}' & readu, 1, {name} & close, 1")
        lines.append(first)
        calls = [call for call in calls if call]
        limits = {
            "warm": int(device != "cpu"),
            "budget": self.budget,
            "slow": SLOW,
            "most": MOST_CALLS,
        }
        lines += [IDL_TIMING.format(call=call, **limits) for call in calls]
        (self.folder / "timed.pro").write_text("\n".join([*lines, "end\n"]))
        path = f"{library.BUILD.resolve() / 'idl'}:{self.folder}"
        printed = self.run(
            ["gdl", "-quiet", "-e", "!path = getenv('OURS') + ':' + !path & timed"],
            device,
            OURS=path,
        )
        times = [
            float(line.split()[1]) for line in printed.splitlines() if line.startswith("seconds")
        ]
        if not times:
            raise RuntimeError(printed)
        return times[0], Timing(times[1], "GDL") if times[1:] else self.host_peer

    def run(self, words: list[Any], device: str, **settings: str) -> str:
        settings = {**os.environ, "CUBEWARP_DEVICE": device, **settings}
        done = subprocess.run(words, cwd=self.folder, env=settings, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout + done.stderr

    def command(self, device: str) -> tuple[float, Timing | None]:
        """The peer's time is that of starting Python, reading, its work and writing."""
        from astropy.io import fits

        words = self.job.command()
        cell = self.job.cell
        if self.is_resident(device) or cell.view != "packed" or cell.dtype in NOT_IN_FITS:
            raise Inapplicable
        files, result = self.job.files(), self.folder / "result.fits"
        for name, (data, header) in files.items():
            fits.writeto(self.folder / name, data, header, overwrite=True)
        program = library.BUILD.resolve() / "bin" / "cubewarp"

        def ours() -> None:
            result.unlink(missing_ok=True)
            self.run([program, *words, "-o", result], device)

        def around() -> None:
            result.unlink(missing_ok=True)
            self.run([sys.executable, "-S", "-c", ""], device)
            for name, (data, _) in files.items():
                np.asarray(fits.getdata(self.folder / name), data.dtype)
            self.job.write(result)

        seconds, peer = self.time_files(ours), self.host_peer
        if not peer:
            return seconds, None
        return seconds, Timing(peer.seconds + self.time_files(around), f"astropy, {peer.name}")
