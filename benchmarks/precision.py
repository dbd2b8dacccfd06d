"""What int8 costs: a run's best epoch in fp32, beside the bundle that was exported from it."""

import argparse
from pathlib import Path

import torch

from raysrl.api import locate
from raysrl.corpus.splits import load_gold
from raysrl.inference.evaluate import evaluate
from raysrl.inference.labeler import make_predictor
from raysrl.inference.quantise import load_as_floats
from raysrl.inference.torch_engine import TorchEngine
from raysrl.training.checkpoint import Checkpoint


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="the run's folder, which holds its checkpoint")
    parser.add_argument("--model")
    parser.add_argument("--data", default="ewt:test")
    arguments = parser.parse_args()
    bundle, golds = locate(arguments.model).load(), load_gold(arguments.data)
    network = bundle.schema.blank_network()
    # A checkpoint leaves out the constant buffers.
    buffers = {name: buffer.clone() for name, buffer in network.named_buffers()}
    best = Checkpoint.load(max(arguments.run.glob("checkpoint_*/"))).best
    load_as_floats(network, {**buffers, **best})
    exact = bundle.schema.predictor(TorchEngine(network.eval(), torch.device("cpu")))
    for name, predictor in (("fp32", exact), ("int8", make_predictor(bundle, device="cpu"))):
        score = evaluate(predictor, golds, "words")["spans"]["f1"]
        print(f"{name} on {predictor.engine.name}: span F1 {score:.2f}, finding its own predicates")


if __name__ == "__main__":
    main()
