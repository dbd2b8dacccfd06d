import pytest


@pytest.fixture(scope="module")
def shared_ray():
    """One private Ray for all the commands that a module runs in this process."""
    from raysrl.cluster.connection import connected

    with connected():
        yield
