"""The layers that train quickly on a CPU compute what torch's own do."""

import pytest
import torch
from torch import nn

from raysrl.models.layers.attention import quicken_attention
from raysrl.models.layers.dropout import quick_dropout
from raysrl.models.layers.encoder import TINY_ENCODER, load_encoder
from raysrl.models.layers.quick_lstm import lstm_outputs


def error(found, expected):
    return float(((found - expected).norm() / expected.norm()).detach())


@pytest.mark.parametrize(("in_bf16", "tolerance"), [(False, 1e-5), (True, 0.02)])
@pytest.mark.parametrize(("words", "rows"), [(1, 2), (2, 1), (30, 5)])
def test_the_lstm_has_the_outputs_and_gradients_of_torchs(words, rows, in_bf16, tolerance):
    torch.manual_seed(words)
    lstm, inputs = nn.LSTM(12, 9), torch.randn(words, rows, 12, requires_grad=True)
    weighting = torch.randn(words, rows, 9)
    with torch.autocast("cpu", enabled=in_bf16):
        quick = lstm_outputs(lstm, inputs)
    found, expected = (
        [outputs, *torch.autograd.grad((outputs * weighting).sum(), [inputs, *lstm.parameters()])]
        for outputs in (quick, lstm(inputs)[0])
    )
    for one, other in zip(found, expected, strict=True):
        assert (one - other).norm() <= tolerance * other.norm()


def test_attention_in_bf16_is_close_to_fp32_and_ignores_padding():
    torch.manual_seed(0)
    encoder = load_encoder(TINY_ENCODER).module.eval()
    attention = encoder.encoder.layer[0].attention.self
    for layer in (attention.query, attention.key):
        nn.init.normal_(layer.weight, std=0.15)
    mixed = []
    attention.register_forward_hook(lambda module, inputs, outputs: mixed.append(outputs[0]))
    ids, mask = torch.randint(5, 500, (3, 9)), torch.arange(9) < torch.tensor([[9], [4], [1]])
    encoder(input_ids=ids, attention_mask=mask)
    quicken_attention(encoder)
    with torch.autocast("cpu"):
        encoder(input_ids=ids.where(mask, 7), attention_mask=mask)
    assert mixed[1].dtype == torch.bfloat16
    assert error(mixed[1][mask], mixed[0][mask]) < 0.02


def test_dropout_keeps_the_mean_and_follows_torchs_seed():
    drawn = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        drawn.append(quick_dropout(torch.ones(100_003), 0.25))
    assert torch.equal(drawn[0], drawn[1])
    assert not torch.equal(drawn[0], drawn[2])
    assert float((drawn[0] == 0).float().mean()) == pytest.approx(0.25, abs=0.01)
    assert float(drawn[0].mean()) == pytest.approx(1, abs=0.01)
