import subprocess
import sys

import pytest

from raysrl.engines.kernels.builds import SOURCE
from raysrl.inference.bundle import STARTER
from tests.engines.kernels.compiling import compiled
from tests.support.commands import run
from tests.support.environment import ROOT
from tests.support.models import smoke_bundle

SANITIZERS = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module")
def odd_model(tmp_path_factory):
    sizes = ["width=21", "feature_width=37", "definition_width=9", "layers=3"]
    folder = tmp_path_factory.mktemp("odd")
    smoke_bundle("epochs=1", *(f"model.{size}" for size in sizes)).save(str(folder))
    return folder


@pytest.mark.slow
def test_address_sanitizer_finds_nothing(library, odd_model, tmp_path):
    built = compiled(SOURCE, library.instruction_set, tmp_path, *SANITIZERS)
    runtime = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    printed = run(
        *(sys.executable, "-m", "tests.engines.kernels.exercise", built, STARTER, odd_model),
        cwd=ROOT,
        code=1,
        LD_PRELOAD=runtime,
        ASAN_OPTIONS="detect_leaks=0",
    )
    assert printed.startswith("exercised\n"), printed
    assert "heap-buffer-overflow" in printed
