import numpy as np
import pandas as pd
import pytest

from raysrl.compat.ray_data import BatchLabeler
from tests.support.commands import run

IN_RAY_DATA = """
import ray
from raysrl.compat.ray_data import BatchLabeler

ray.init(address="local", include_dashboard=False)
items = [{"id": 1, "text": "The choir sang."}, {"id": 2, "text": "Fog."}]
texts = ray.data.from_items(items)
labelled = texts.map_batches(BatchLabeler, batch_size=1, compute=ray.data.ActorPoolStrategy(size=1))
rows = sorted(labelled.take_all(), key=lambda row: row["id"])
print([[frame["sense"] for frame in row["sentences"][0]["frames"]] for row in rows])
"""


def test_the_batch_labeler_takes_each_of_rays_formats(toy_model):
    label = BatchLabeler(str(toy_model), text_column="body")
    columns = {"id": np.arange(3), "body": np.array(["The nurse lifted the lamp.", None, ""])}
    for batch in (columns, pd.DataFrame(columns)):
        first, missing, empty = label(batch).to_pylist()
        assert first["sentences"][0]["frames"][0]["sense"] == "lift.01"
        assert (missing, empty["sentences"]) == ({"id": 1, "body": None, "sentences": None}, [])
    with pytest.raises(ValueError, match="no 'body' among"):
        label({"text": ["a"]})


@pytest.mark.slow
def test_the_batch_labeler_runs_in_ray_data():
    assert "[['sing.01'], []]" in run("python", "-c", IN_RAY_DATA)
