"""Frozen layers: their cache, and pruning above them."""

import pytest
import torch

from raysrl.core.errors import RaysrlError
from raysrl.models.layers.encoder import layers_of, load_encoder
from raysrl.training.frozen import FrozenCache
from tests.support.models import smoke_training
from tests.training.test_training import assert_same_weights, save_encoder

pytestmark = pytest.mark.integration

IDS = torch.tensor([[2, 40, 41, 42, 3], [2, 50, 3, 0, 0], [2, 60, 61, 3, 0]])
ROW_BYTES = 64 * 4


def cached(folder, family, capacity):
    """The encoder, what it gave uncached, its cache, and the windows that layer 0 has computed."""
    save_encoder(folder, family, layers=3)
    encoder, computed = load_encoder(str(folder)).module.eval(), []
    expected = encoder(input_ids=IDS, attention_mask=IDS > 0)[0]
    inner = next(m for m in layers_of(encoder)[0].modules() if isinstance(m, torch.nn.Linear))
    inner.register_forward_hook(lambda module, inputs, output: computed.append(len(output)))
    return encoder, expected, FrozenCache(encoder, 2, capacity, torch.float32), computed


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "modernbert"])
def test_cached_layers_run_once_and_give_the_same_states(tmp_path, family):
    encoder, expected, _, computed = cached(tmp_path, family, 10**6)
    for rows, width in (([1, 2], 4), ([2, 0, 1], 5), ([1], 3)):
        ids = IDS[rows, :width]
        found = encoder(input_ids=ids, attention_mask=None if ids.all() else ids > 0)[0]
        torch.testing.assert_close(found[ids > 0], expected[rows, :width][ids > 0])
    assert computed == [2, 1]


@pytest.mark.parametrize(
    ("pieces", "admits", "again"), [(8, True, 1), (0, True, 3), (99, False, 3)]
)
def test_what_the_cache_does_not_take_is_computed_again(tmp_path, pieces, admits, again):
    encoder, expected, cache, computed = cached(tmp_path, "bert", pieces * ROW_BYTES)
    cache.admits = admits
    for _ in range(2):
        found = encoder(input_ids=IDS, attention_mask=IDS > 0)[0]
        torch.testing.assert_close(found[IDS > 0], expected[IDS > 0])
    assert computed == [3, again]


@pytest.fixture
def frozen(tmp_path):
    save_encoder(tmp_path, "roberta", layers=2)
    settings = ["freeze_embeddings=true", "freeze_layers=1", "sample=40", "dev_sample=10"]
    return [f"model.encoder={tmp_path}", *settings]


def test_the_cache_does_not_change_what_is_learned(frozen):
    *_, with_cache = smoke_training(*frozen)[0].epochs()
    *_, without = smoke_training(*frozen, "cache_gb=0")[0].epochs()
    assert_same_weights(with_cache.weights, without.weights)


def test_pruning_spares_the_frozen_layers(frozen):
    *_, last = smoke_training(*frozen, "prune=0.5")[0].epochs()
    weights = (last.best[f"words.encoder.encoder.layer.{n}.output.dense.weight"] for n in (0, 1))
    assert [int(each.any(0).sum()) for each in weights] == [96, 48]
    with pytest.raises(RaysrlError, match="prune: freeze_layers leaves no layer to prune"):
        smoke_training(*frozen, "prune=0.5", "freeze_layers=2")
