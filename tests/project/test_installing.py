"""The product as users first meet it."""

import platform
import shlex
import shutil
import site
import sysconfig
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support.commands import run
from tests.support.environment import ROOT


@pytest.mark.integration
def test_make_runs_commands_label_the_sample(tmp_path, registry):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    recipe = run("make", "--dry-run", "--silent", "--old-file=.venv/.installed", "run", cwd=ROOT)
    printed = [run(*shlex.split(line.removeprefix(".venv/bin/"))) for line in recipe.splitlines()]
    assert 'break.01       ARG0 "The storm"' in printed[-1]
    assert pq.read_table("out/sample").num_rows == 9


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_installed_outside_the_checkout(tmp_path, registry, source):
    run("python", "-m", "venv", "env")
    # The dependencies are borrowed. A path in a .pth file brings no editable install with it.
    packages = sysconfig.get_path("purelib", vars={"base": tmp_path / "env"})
    Path(packages, "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    # One of the two goes without a compiler.
    has_compiler = source == "git" and platform.machine() == "x86_64" and bool(shutil.which("cc"))
    if source == "wheel":
        run("env/bin/pip", "wheel", "--no-deps", "--wheel-dir=dist", ROOT, CC="no-such-compiler")
    wanted = next(tmp_path.glob("dist/*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    run("env/bin/pip", "install", "--no-deps", "--ignore-installed", wanted)

    assert str(tmp_path) in run("env/bin/python", "-c", "import raysrl; print(raysrl.__file__)")
    assert bool(list(Path(packages).glob("_raysrl_avx2_*.so"))) == has_compiler
    assert "sing.01" in run("env/bin/raysrl", "parse", "The choir sang.")
    assert "(dropout, gru-width" in run("env/bin/raysrl", "tune", "none", code=1)
    Path("a.txt").write_text("The choir sang.")
    run("env/bin/raysrl", "label", "a.txt", "--output", "out")
    assert pq.read_table("out")["frames"].to_pylist()[0][0]["sense"] == "sing.01"
