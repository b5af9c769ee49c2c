"""Help, wrong calls, devices and bench."""

import ctypes.util
import json
import os
import re

import numpy as np
import pytest


@pytest.mark.parametrize(
    "command", ["register", "rotate", "warp", "where", "preview", "info", "devices", "bench"]
)
def test_help_has_examples_and_the_manuals_have_each_option(cubewarp, pytestconfig, command):
    text = cubewarp(command, "--help").stdout
    assert f"Examples:\n  cubewarp {command}" in text
    assert f"  {command} " in cubewarp("--help").stdout
    for name in "docs/command-line.md", "cli/cubewarp.1":
        manual = (pytestconfig.rootpath / name).read_text().replace("\\-", "-")
        assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", manual))


def test_info_gives_json_with_names_as_text(cubewarp, tmp_path):
    name = 'é"\\\n%s.fits'
    cards = dict(BZERO=32768, BLANK=-5, EXTNAME="it's \"", CDELT1=0.1, CDELT2=0.1, CROTA2=30.0)
    cubewarp.image(np.zeros((2, 3), "i2"), name=name, **cards)
    good, bad = json.loads(cubewarp("info", name, "a\udcff", "--json", status=1).stdout)
    assert bad == {"file": "a\ufffd", "error": "cannot open: No such file or directory", "hdus": []}
    (hdu,) = good["hdus"]
    assert (good["file"], good["error"], hdu["name"]) == (name, None, "it's \"")
    assert [hdu[k] for k in ("shape", "type", "bzero", "blank")] == [[3, 2], "int16", 32768, -5]
    assert hdu["world"]["roll"] == pytest.approx(30)
    assert hdu["world"]["axes"][1]["pixel_size"] == pytest.approx(0.1)


def test_devices_gives_json(cubewarp):
    devices = json.loads(cubewarp("devices", "--json").stdout)
    names = re.findall(r"^\S+", cubewarp("devices").stdout, re.MULTILINE)
    assert [device["name"] for device in devices] == names
    assert devices[0]["is_gpu"] is False and devices[0]["problem"] is None


def test_version(cubewarp):
    assert re.fullmatch(r"cubewarp \d+\.\d+\.\d+\n", cubewarp("--version").stdout)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("", "Usage"),
        ("spin", "unknown command"),
        ("rotate -o b --angle 1", "needs an input"),
        ("rotate a --angle 1", "-o"),
        ("rotate a -o b", "--angle"),
        ("rotate a -o b --angle", "needs a value"),
        ("rotate a -o b --angle nan", "degrees"),
        ("rotate a -o b --angle 1,5", "degrees"),
        ("rotate a -o b --scale 0", "above 0"),
        ("rotate a -o b --shift 1", "DX,DY"),
        ("rotate a -o b --shift 1-2", "DX,DY"),
        ("rotate a -o b --size 0,4", "size"),
        ("rotate a -o b --size 4 --expand", "not both"),
        ("rotate a -o b --angle 1 --filter best", "lanczos3"),
        ("rotate a -o b --angle 1 --cubic-a 1", "-1 to 0"),
        ("rotate a -o b --angle 1 --fill x", "number"),
        ("rotate a -o b --angle 1 --quantize 4 --compress none", "--quantize"),
        ("rotate a -o b --matrix 1,0,0,0,1,0", "no option --matrix"),
        ("warp a -o b", "--transforms"),
        ("warp a -o b --matrix 1,0,0,0,1,inf", "finite"),
        ("warp a -o b --matrix 1,0,0,0,1,0 --expand", "--size"),
        ("warp a -o b --matrix 1,0,0,0,1,0,0", "twelve"),
        ("warp a -o b --matrix 1,0,0,0,1,0 --size 2,2,2", "twelve"),
        ("warp a -o b --matrix 1,0,0,0,0,1,0,0,0,0,1,0 --cube", "volumes"),
        ("rotate a -o b --size 2,2,2", "size"),
        ("register a -o b --reference r --scale 2", "omit them"),
        ("register a -o b --center 3,4", "auto, sun, field"),
        ("register a b -o c/ --cube", "is a folder"),
        ("info a -o b", "no option -o"),
        ("devices a", "takes no files"),
    ],
)
def test_a_wrong_call_exits_with_2(cubewarp, call, cause):
    done = cubewarp(*call.split(), status=2)
    assert cause in done.stderr and done.stdout == ""


def test_a_small_job_loads_neither_a_gpu_driver_nor_cfitsio(cubewarp):
    call = ["rotate", cubewarp.image(np.zeros((64, 64))), "-o", "out.fits", "--angle", 5]
    said = cubewarp(*call, env=os.environ | {"LD_DEBUG": "files", "CUBEWARP_DEVICE": "auto"}).stderr
    assert "libcubewarp_fits" in said and not re.search("libOpenCL|libcuda|libcfitsio", said)


def test_only_cfitsios_own_codecs_need_it(cubewarp, tmp_path):
    (tmp_path / ctypes.util.find_library("cfitsio")).write_text("no library")
    without = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    call = ["rotate", cubewarp.image(np.eye(64)), "--angle", 5, "--compress", "rice", "-o"]
    cubewarp(*call, "exact.fits", env=without)
    said = cubewarp(*call, "lossy.fits", "--quantize", 4, env=without, status=1).stderr
    assert "needs cfitsio" in said and not (tmp_path / "lossy.fits").exists()


def test_bench_times_every_listed_device_and_gives_a_verdict(cubewarp):
    names = re.findall(r"^\S+", cubewarp("devices").stdout, re.MULTILINE)
    assert names[0] == "cpu" and any(name.startswith("opencl") for name in names)
    text = cubewarp("bench", "--size", 128, "--frames", 3, "--dtype", "int16").stdout
    assert "128x128 int16, cubic" in text
    for name in names[1:]:
        assert re.search(rf"^{name} +(cannot be used|(~?[\d.]+ *){{5}}$)", text, re.MULTILINE)
    assert re.search(r"One frame: use .*\nThe cube: +use .*\n.*auto chose", text)


def test_bench_refuses_an_absent_device(cubewarp):
    assert "cuda" in cubewarp("bench", "--size", 16, "--device", "cuda:99", status=1).stderr
