"""Richardson-Lucy, against scikit-image and aiapy, and on scenes whose truth is known."""

import numpy as np
import pytest
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal
from skimage.restoration import richardson_lucy

import cubewarp as cw


def lopsided(*shape):
    grid = np.indices(shape)
    psf = np.exp(-sum((axis - n // 2) ** 2 / n for axis, n in zip(grid, shape, strict=True)))
    return psf * (1 + grid[-1]) / (psf * (1 + grid[-1])).sum()


def stars(shape, background=1.0):
    random = np.random.default_rng(3)
    return background + 500 * (random.random(shape) < 0.004) * random.random(shape)


@pytest.mark.parametrize("method", ["direct", "tiled", "whole"])
@pytest.mark.parametrize(("shape", "size"), [((120, 130), (7, 9)), ((40, 44, 48), (3, 3, 5))])
@pytest.mark.parametrize(("dtype", "share"), [("f4", 1e-5), ("f8", 1e-10)])
def test_the_inside_is_scikit_images(shape, size, method, dtype, share):
    psf, steps = lopsided(*size), 4
    data = signal.convolve(stars(shape), psf, "same").astype(dtype)
    result = cw.deconvolve(data, 7 * psf, iterations=steps, start=0.5, method=method)
    expected = richardson_lucy(data.astype("f8"), psf, steps, clip=False)
    inside = tuple(slice(steps * (n - 1), -steps * (n - 1)) for n in size)
    assert result.dtype == dtype
    assert_allclose(result[inside], expected[inside], rtol=0, atol=share * expected.max())


@pytest.mark.filterwarnings("ignore")
def test_a_solar_image_is_aiapys(samples):
    import aiapy.psf
    import sunpy.map

    sun = sunpy.map.Map(samples / "aia_171_level1.fits")
    psf = lopsided(*sun.data.shape) ** 30 + 1e-9 * lopsided(*sun.data.shape) ** 10
    psf /= psf.sum()
    expected = aiapy.psf.deconvolve(sun, psf=psf, use_gpu=False).data
    middle = [n // 2 for n in psf.shape]
    result = cw.deconvolve(sun.data, psf, edge="wrap", center=middle)
    assert_allclose(result, expected, rtol=0, atol=1e-9 * expected.max())


def test_an_observed_even_psf_sharpens_stars_in_place(samples):
    psf = fits.getdata(samples / "hst_f105w_psf.fits.gz")
    truth = np.full((150, 160), 0.01)
    truth[60, 70], truth[100, 40] = 1000, 300
    clean = np.maximum(psf, 0).astype("f8")
    data = signal.convolve(np.pad(truth, 25, "edge"), clean / clean.sum(), "same")[25:-25, 25:-25]
    result = cw.deconvolve(data.astype("f4"), psf, iterations=100)
    for y, x in [(60, 70), (100, 40)]:
        box = result[y - 3 : y + 4, x - 3 : x + 4]
        assert box.argmax() == box.size // 2 and box.max() > 5 * data[y, x]
        assert box.sum() == pytest.approx(truth[y, x], rel=0.03)
    assert result.sum() == pytest.approx(data.sum(), rel=0.01)


@pytest.mark.parametrize("size", [(9, 12), (151, 140)])
def test_a_flat_field_stays_flat_up_to_its_border_and_round_its_holes(size):
    data = np.full((100, 110), 40, "f4")
    data[30:60, 20:70], data[0, 0], data[80, 80] = np.nan, np.nan, np.inf
    result = cw.deconvolve(data, lopsided(*size))
    assert_allclose(result, np.where(np.isfinite(data), data, np.nan), rtol=2e-4)


def test_the_border_of_a_cutout_does_not_ring():
    y, x = np.mgrid[:160, :160]
    truth, psf = 50 + x / 2 + 20 * np.sin(y / 15), lopsided(15, 15)
    data = signal.convolve(truth, psf, "same")[30:-30, 30:-30]
    error = np.abs(cw.deconvolve(data, psf) / truth[30:-30, 30:-30] - 1)
    assert error.max() < 0.03
    assert np.abs(richardson_lucy(data, psf, 25, clip=False) / truth[30:-30, 30:-30] - 1).max() > 1


@pytest.mark.parametrize("method", ["direct", "whole"])
@pytest.mark.parametrize("scale", [1e-30, 1, 1e33])
def test_zeros_and_negative_pixels_give_counts(method, scale):
    psf = lopsided(7, 7)
    data = signal.convolve(stars((90, 90), 0), psf, "same", "direct")
    data[:8], data[-8:], data[:, :8], data[:, -8:] = -3, 0, 0, 0
    result = cw.deconvolve((data * scale).astype("f4"), psf, method=method) / np.float64(scale)
    assert result.min() == 0 and not result[data <= 0].any()
    assert result.sum() == pytest.approx(data[data > 0].sum(), rel=1e-4)
    assert_array_equal(cw.deconvolve(np.zeros((20, 20)), psf, method=method), 0)
    assert np.isnan(cw.deconvolve(np.full((20, 20), np.nan), psf, method=method)).all()


def test_frames_are_restored_apart_and_a_start_resumes():
    psf = lopsided(5, 5)
    cube = stars((2, 32, 32)) * [[[1]], [[1e9]]]
    result = cw.deconvolve(cube, psf, iterations=5, edge="wrap")
    for frame, expected in zip(cube, result, strict=True):
        early = cw.deconvolve(frame, psf, iterations=2, edge="wrap")
        resumed = cw.deconvolve(frame, psf, iterations=3, edge="wrap", start=early)
        assert_allclose(resumed, expected, rtol=1e-11)
    assert_array_equal(cw.deconvolve(cube, psf, iterations=0), cube)


def test_progress_rises_and_an_exception_cancels():
    shares = []
    cw.deconvolve(stars((50, 50)), lopsided(5, 5), iterations=10, progress=shares.append)
    assert len(set(shares)) >= 10 and shares == sorted(shares) and 0.9 < shares[-1] <= 1

    def stop(done):
        if done > 0:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        cw.deconvolve(stars((50, 50)), lopsided(5, 5), iterations=10**9, progress=stop)


@pytest.mark.parametrize(
    ("psf", "options", "error", "word"),
    [
        (-np.ones((3, 3)), {}, ValueError, "no positive"),
        ([[np.nan, 1]], {}, ValueError, "not finite"),
        ([[1j]], {}, TypeError, "real"),
        (np.eye(3), {"iterations": -1}, ValueError, "negative"),
        (np.eye(3), {"edge": "mirror"}, ValueError, "wrap"),
        (np.eye(3), {"center": (0, -1)}, ValueError, "outside"),
        (np.eye(3), {"start": np.ones((2, 2))}, ValueError, "start"),
    ],
)
def test_wrong_calls_name_their_cause(psf, options, error, word):
    with pytest.raises(error, match=word):
        cw.deconvolve(np.ones((5, 6)), psf, **options)


@pytest.mark.parametrize("start", [np.nan, np.inf, 0, -1, np.full((20, 20), np.nan)])
def test_a_start_that_could_only_give_zeros_is_refused(start):
    with pytest.raises(ValueError, match="start has no positive"):
        cw.deconvolve(stars((20, 20)), lopsided(3, 3), start=start)


@pytest.mark.parametrize("edge", ["fill", "wrap"])
def test_a_hole_in_the_start_that_is_wider_than_the_psf_is_restored(edge):
    data, start = np.full((40, 40), 7.0), np.ones((40, 40))
    start[10:30, 10:30] = np.nan
    result = cw.deconvolve(data, np.ones((3, 3)), start=start, iterations=60, edge=edge)
    assert_allclose(result[15:25, 15:25], 7, rtol=0.2)


@pytest.mark.parametrize("edge", ["fill", "wrap"])
def test_frames_that_share_their_passes_keep_their_own_scales_and_holes(edge):
    psf = lopsided(3, 5)
    cube = stars((2, 700, 6, 9))[:, ::-1] * 10.0 ** (np.arange(700) % 41 - 20)[:, None, None]
    cube[1, 5, 2, 3] = np.nan
    start = np.asfortranarray(1 + stars(cube.shape))
    result = cw.deconvolve(cube, psf, iterations=3, edge=edge, start=start)
    for at in (0, 0), (0, 699), (1, 4), (1, 5), (1, 323), (1, 324), (1, 699):
        alone = cw.deconvolve(cube[at], psf, iterations=3, edge=edge, start=start[at])
        assert_allclose(result[at], alone, rtol=1e-9)


@pytest.mark.parametrize("device", [d.name for d in cw.devices() if not d.problem])
@pytest.mark.parametrize("side", [20, 130])
def test_runs_of_frames_with_one_scale_match_scikit_image(device, side):
    psf, scales = lopsided(3, 3), np.float32([1, 1, 1, 1e20, 1e20, 1e-10, 1])[:, None, None]
    frames = 1 + np.random.default_rng(4).random((7, side, side), np.float32)
    cube = frames * scales if device == "cpu" else cw.to_device(frames * scales, device)
    result = cw.deconvolve(cube, psf, iterations=2, start=0.5, device=device)
    result = result if device == "cpu" else result.numpy()
    expected = np.array([richardson_lucy(frame, psf, 2, clip=False) for frame in frames])
    assert_allclose((result / scales)[:, 5:-5, 5:-5], expected[:, 5:-5, 5:-5], rtol=1e-5)
