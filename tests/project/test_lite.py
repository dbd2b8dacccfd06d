"""raysrl-lite: the same package, with only what labelling on a CPU needs."""

import json
import os
import shutil
import sys
import tomllib
import zipfile
from importlib import import_module
from pathlib import Path

import pytest

import raysrl
from raysrl.core.errors import RaysrlError, naming_missing_packages
from tests.support.commands import cli, run
from tests.support.environment import ROOT, need

TEXT = "The boy broke the window. She didn't call off the meeting, so Apple sued Samsung."
FULL_PACKAGE = "install the full package, raysrl"
# Room for any starter that may ship.
MOST_BYTES, LARGEST_STARTER = 250e6, 40e6


def project(folder):
    return tomllib.loads((ROOT / folder / "pyproject.toml").read_text())["project"]


def test_it_agrees_with_the_full_package():
    full, lite = project("."), project("lite")
    for key in ("version", "license", "requires-python", "scripts", "entry-points"):
        assert lite[key] == full[key]
    needed = [*lite["dependencies"], *lite["optional-dependencies"]["onnx"]]
    assert {each.partition(";")[0] for each in needed} <= set(full["dependencies"])


@pytest.mark.parametrize(
    ("module", "advice"),
    [("torch.nn", FULL_PACKAGE), ("boto3", "pip install boto3"), ("fcntl", "on this system")],
)
def test_a_missing_package_is_named_with_its_remedy(module, advice):
    with pytest.raises(RaysrlError, match=advice), naming_missing_packages():
        raise ModuleNotFoundError(name=module)


def test_a_missing_module_of_our_own_is_not_blamed_on_the_installation():
    with pytest.raises(ModuleNotFoundError), naming_missing_packages():
        import_module("raysrl.nowhere")


def test_parsing_imports_nothing_that_it_leaves_out():
    absent = "torch transformers ray mlflow pyarrow pandas boto3 tenacity spacy psutil onnx fcntl"
    absent += " backports.zstd matplotlib" + " onnxruntime" * (raysrl.load().engine != "onnx")
    block = f"import sys; sys.modules.update(dict.fromkeys({absent.split()}))"
    code = f"{block}; from raysrl.cli.main import main; main(['parse', {TEXT!r}])"
    assert "break.01" in run("python", "-c", code)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run("pip", "wheel", "--no-deps", f"--wheel-dir={folder}", ROOT / "lite")
    return next(folder.glob("*.whl"))


def bytes_in(folder):
    """On disk, as `du` counts."""
    return sum(path.lstat().st_blocks * 512 for path in Path(folder).rglob("*"))


@pytest.mark.slow
# Installing from git builds the same wheel, so each source is tried with one Python.
@pytest.mark.parametrize(("version", "source"), [("3.11", "git"), ("3.13", "wheel")])
def test_it_is_small_and_gives_the_same_frames(version, source, request, tmp_path, monkeypatch):
    is_ours = sys.version.startswith(version)
    python = sys.executable if is_ours else shutil.which(f"python{version}")
    need(python, f"needs python{version} on PATH")
    need(shutil.which("cc") and os.uname().machine == "x86_64", "its size is given with kernels")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    url = f"git+{ROOT.as_uri()}#subdirectory=lite"
    run(python, "-m", "venv", "env")
    run("env/bin/pip", "install", url if source == "git" else request.getfixturevalue("wheel"))

    (starter,) = Path("env/lib").glob("*/site-packages/raysrl/starter")
    print(f"{bytes_in('env') / 1e6:.0f} MB, with a starter of {bytes_in(starter) / 1e6:.0f} MB")
    assert bytes_in("env") - bytes_in(starter) + LARGEST_STARTER < MOST_BYTES
    installed = {path.name for path in starter.parent.parent.iterdir()}
    assert not installed & {"torch", "ray", "mlflow"}

    # Its output follows any notice on standard error.
    printed = run("env/bin/raysrl", "parse", "--format=json", TEXT).splitlines()[-1]
    assert json.loads(printed) == json.loads(cli("parse", "--format=json", TEXT))
    for form in ("table", "html", "events", "conllu"):
        assert "break" in run("env/bin/raysrl", "parse", f"--format={form}", TEXT)
    Path("a.txt").write_text(TEXT)
    for command in (["label", "a.txt", "--output=out"], ["train"], ["register"], ["status", "."]):
        assert FULL_PACKAGE in run("env/bin/raysrl", *command, code=1)
    assert FULL_PACKAGE in run("env/bin/raysrl", "parse", "--device=cuda", TEXT, code=1)


@pytest.mark.slow
def test_without_a_compiler_its_sdist_makes_a_wheel_that_brings_onnx_runtime(tmp_path):
    run("python", "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path, cwd=ROOT / "lite")
    run("pip", "wheel", "--no-deps", next(tmp_path.glob("*.tar.gz")), CC="no-such-compiler")
    with zipfile.ZipFile(next(tmp_path.glob("*-py3-none-any.whl"))) as wheel:
        assert "raysrl/starter/manifest.json" in wheel.namelist()
        (metadata,) = (name for name in wheel.namelist() if name.endswith("/METADATA"))
        required = wheel.read(metadata).decode().splitlines()
    assert f"Requires-Dist: {project('lite')['optional-dependencies']['onnx'][0]}" in required
