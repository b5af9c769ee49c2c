"""The convolve and deconvolve commands."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from fits_reference import faults
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

RANDOM = np.random.default_rng(5)
KERNEL = RANDOM.random((4, 5))
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRPIX1": 7.0, "CRPIX2": 9.0, "CDELT1": -0.01}


@pytest.fixture
def kernel(cubewarp):
    return cubewarp.image(KERNEL, "kernel.fits")


@pytest.mark.parametrize("scale", [1, 0.25])
def test_physical_values_are_convolved_and_written_as_floats(cubewarp, kernel, scale):
    stored = RANDOM.integers(-30000, 30000, (3, 20, 24)).astype("i2")
    stored[1, 10, 10] = -32768
    source = cubewarp.image(stored, BZERO=32768, BSCALE=scale, BLANK=-32768, DATAMAX=1)
    (out,) = cubewarp.move("convolve", source, "--kernel", kernel, "--normalize", "--fill", 100)
    physical = np.where(stored == -32768, np.nan, 32768 + scale * stored.astype("f8"))
    weights = KERNEL[None] / KERNEL.sum()
    expected = ndimage.convolve(physical, weights, mode="constant", cval=100, origin=(0, -1, 0))
    assert out.data.dtype == ">f4" and np.isnan(out.data).sum() == KERNEL.size
    assert_allclose(out.data, expected, atol=2e-6 * 65536)
    assert not {"BZERO", "BSCALE", "BLANK", "DATAMAX"} & set(out.header)
    assert "convolved" in str(out.header["HISTORY"]) and not faults(cubewarp.folder / "out.fits")


@pytest.mark.parametrize("mode", ["same", "full", "valid"])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_a_star_keeps_its_place_on_the_sky(cubewarp, mode, name):
    data, point = np.zeros((20, 24)), np.zeros((4, 6))
    data[8, 11] = point[(1, 2) if name == "convolve" else (2, 3)] = 1
    source, kernel = cubewarp.image(data, **SKY), cubewarp.image(point, "point.fits")
    flag = ["--correlate"] * (name == "correlate")
    (out,) = cubewarp.move("convolve", source, "--kernel", kernel, "--mode", mode, *flag)
    assert_allclose(out.data, getattr(signal, name)(data, point, mode), atol=1e-12)
    y, x = np.unravel_index(out.data.argmax(), out.data.shape)
    before = WCS(fits.getheader(source)).pixel_to_world_values(11, 8)
    assert_allclose(WCS(out.header).pixel_to_world_values(x, y), before, atol=1e-9)


@pytest.mark.parametrize("mode", ["same", "full"])
def test_a_kernel_of_three_axes_convolves_the_volume(cubewarp, mode):
    data, weights = RANDOM.random((6, 9, 11)), RANDOM.random((3, 2, 4))
    kernel = cubewarp.image(weights, "kernel.fits")
    (out,) = cubewarp.move("convolve", cubewarp.image(data), "--kernel", kernel, "--mode", mode)
    assert_allclose(out.data, signal.convolve(data, weights, mode), atol=1e-11)


def test_only_the_science_images_change(cubewarp, kernel):
    data = RANDOM.random((12, 12)).astype("f4")
    hdus = [fits.ImageHDU(data, name=name) for name in ("SCI", "ERR", "DQ", "SCI")]
    source = cubewarp.write(fits.PrimaryHDU(), *hdus)
    out = cubewarp.move("convolve", source, "--kernel", kernel, "--edge", "wrap", "--center", "2,2")
    for index in (1, 4):
        assert_allclose(out[index].data, ndimage.convolve(data, KERNEL, mode="wrap"), atol=3e-5)
    for index in (2, 3):
        assert_array_equal(out[index].data, data)
        assert f"HDU {index}" in cubewarp.said
    assert "its shape or name is not the first image's" in cubewarp.said
    out = cubewarp.move("convolve", source, "--kernel", kernel, "--hdu", "ERR")
    assert_array_equal(out[1].data, data)
    assert_allclose(out[2].data, signal.convolve(data, KERNEL, "same"), atol=3e-5)


def test_distortions_and_compression_are_kept(cubewarp, kernel, samples):
    source = samples / "decam_r_1.fits"
    out = cubewarp.move("convolve", source, "--kernel", kernel, "--compress", "rice")
    header, data = fits.getheader(source, 1), fits.getdata(source, 1).astype("f8")
    assert isinstance(out[1], fits.CompImageHDU)
    assert all(out[1].header[key] == header[key] for key in header["PV*"])
    bound = 2e-6 * np.abs(data).max() * KERNEL.sum()
    assert_allclose(out[1].data, signal.convolve(data, KERNEL, "same"), atol=bound)
    source = samples / "dist_lookup.fits.gz"
    out = cubewarp.move("convolve", source, "--kernel", kernel)
    with fits.open(source) as before:
        assert [hdu.name for hdu in out] == [hdu.name for hdu in before]
        assert out[1].header["CPDIS1"] == before[1].header["CPDIS1"]
    done = cubewarp(
        "convolve", source, "-o", "x.fits", "--kernel", kernel, "--mode", "full", status=1
    )
    assert "same" in done.stderr and "x.fits" not in cubewarp.files()


def test_integer_output_rounds_and_marks_missing_pixels(cubewarp):
    data = np.float32([[0] * 8 + [1] * 11 + [0] * 8, [np.nan] * 27])
    box = cubewarp.image(np.full((1, 7), 1 / 7), "box.fits")
    options = "--kernel", box, "--dtype", "int16"
    (out,) = cubewarp.move("convolve", cubewarp.image(data), *options, stored=True)
    assert_array_equal(out.data, [data[0], [out.header["BLANK"]] * 27])


def test_deconvolution_of_a_real_image(cubewarp, samples):
    source, psf = samples / "m13.fits", samples / "hst_f105w_psf.fits.gz"
    (out,) = cubewarp.move("deconvolve", source, "--psf", psf, "--iterations", 2)
    data = fits.getdata(source).astype("f8")
    # The peak is at (24, 24) of 50, so a row and a column in front make it the middle.
    weights = np.pad(np.maximum(fits.getdata(psf), 0).astype("f8"), (1, 0))
    weights, expected = weights / weights.sum(), data.copy()
    for _ in range(2):
        expected *= signal.correlate(
            data / signal.convolve(expected, weights, "same"), weights, "same"
        )
    assert_allclose(out.data[100:-100, 100:-100], expected[100:-100, 100:-100], rtol=1e-4)
    assert "Richardson-Lucy" in str(out.header["HISTORY"])
    assert out.header["CRPIX1"] == fits.getheader(source)["CRPIX1"]


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["convolve"], 2, "--kernel"),
        (["deconvolve"], 2, "--psf"),
        (["convolve", "--kernel", "absent.fits"], 1, "absent.fits"),
        (["convolve", "--kernel", "kernel.fits", "--center", "1,1,1"], 2, "--center"),
        (["convolve", "--kernel", "kernel.fits", "--center", "0.5,1"], 2, "whole"),
        (["convolve", "--kernel", "kernel.fits", "--center", "9,1"], 1, "outside"),
        (["convolve", "--kernel", "kernel.fits", "--mode", "valid"], 1, "longer"),
        (["convolve", "--kernel", "in.fits"], 1, "NaN"),
        (["convolve", "--kernel", "kernel.fits", "--filter", "cubic"], 2, "--filter"),
        (["deconvolve", "--psf", "kernel.fits", "--edge", "mirror"], 2, "wrap"),
        (["deconvolve", "--psf", "kernel.fits", "--iterations", "0"], 2, "above 0"),
    ],
)
def test_wrong_calls_leave_no_file(cubewarp, kernel, words, status, cause):
    source = cubewarp.image(np.full((3, 3), np.nan))
    assert cause in cubewarp(*words, source, "-o", "out.fits", status=status).stderr
    assert cubewarp.files() == ["in.fits", "kernel.fits"]


@pytest.mark.parametrize(
    ("call", "value", "cause"),
    [
        (["convolve", "--kernel"], np.nan, "pixel (3, 1), counted from 0, is NaN"),
        (["convolve", "--normalize", "--kernel"], np.inf, "is infinite"),
        (["deconvolve", "--psf"], np.nan, "is NaN"),
        (["deconvolve", "--psf"], -1, "no positive value"),
        (["convolve", "--center", "9,0", "--kernel"], 1, "center"),
    ],
)
def test_a_faulty_kernel_is_named_once_and_no_input_is(cubewarp, call, value, cause):
    weights = -KERNEL
    weights[1, 3] = value
    cubewarp.image(weights, "k.fits")
    inputs = [cubewarp.image(np.ones((9, 9)), name).name for name in ("a.fits", "b.fits")]
    said = cubewarp(call[0], *inputs, "-o", "out/", *call[1:], "k.fits", status=1).stderr
    assert said.startswith("cubewarp: k.fits: ") and cause in said and said.count("\n") == 1
