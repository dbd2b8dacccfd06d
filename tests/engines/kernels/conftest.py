import pytest

from raysrl.engines.kernels.builds import INSTRUCTION_SETS
from raysrl.engines.kernels.library import load_library
from raysrl.inference.bundle import STARTER, StoredBundle
from raysrl.inference.cpu_engine import CpuEngine


@pytest.fixture(scope="package")
def starter():
    return StoredBundle.at(str(STARTER)).load()


@pytest.fixture(scope="package", params=INSTRUCTION_SETS)
def library(request):
    if not (found := load_library(request.param)):
        pytest.skip(f"the {request.param} kernels are not built, or do not suit this CPU")
    return found


@pytest.fixture(scope="package")
def engine(starter, library):
    engine = CpuEngine(starter, library, 1)
    assert list(engine.kernels) == ["words", "roles"]
    return engine
