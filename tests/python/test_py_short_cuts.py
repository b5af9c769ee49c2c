"""The CPU's short cuts for picking pixels and for binning by 2, against NumPy's indexing."""

import numpy as np
import pytest

import cubewarp as cw

TYPES = ["u1", "i1", "<i2", ">u2", "f2", "i4", "<f4", ">f4", "u8", "f8"]


@pytest.mark.parametrize("seed", range(60))
def test_nearest_moves_the_stored_bits(seed):
    random = np.random.default_rng(seed)
    dtype, size = np.dtype(TYPES[seed % len(TYPES)]), random.integers(1, 400, 2)
    data = np.frombuffer(random.bytes(size.prod() * dtype.itemsize), dtype).reshape(size[::-1])
    # Multiples of 1/64, so that NumPy's positions are exact.
    matrix = np.round(64 * random.normal(size=(2, 3)) * [1, 1, 100] * [0.2, 1, 4][seed % 3]) / 64
    out = np.zeros(random.integers(1, 400, 2), dtype)
    cw.warp(data, matrix, shape=out.shape, filter="nearest", fill=7, out=out, device="cpu")
    rows, columns = np.indices(out.shape)
    x, y = (np.floor(a * columns + b * rows + c + 0.5).astype(int) for a, b, c in matrix)
    inside = (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])
    expected = np.full_like(out, 7)
    expected[inside] = data[y[inside], x[inside]]
    assert out.tobytes() == expected.tobytes()


@pytest.mark.parametrize("seed", range(20))
def test_binning_by_2_gives_the_mean_of_each_square(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(1, [40, 1500])
    data = random.integers(0, 1000, (2 * height, 2 * width)).astype(["f4", "f8"][seed % 2])
    data[random.random(data.shape) < 0.01] = [1, np.nan, np.inf][seed % 3]
    expected = data.reshape(height, 2, width, 2).mean((1, 3))
    np.testing.assert_array_equal(cw.zoom(data, 0.5, filter="area", device="cpu"), expected)
