"""What int8 costs: a `joint` bundle's dev score, beside the one that its best epoch had in fp32."""

import argparse
import json

from raysrl.annotations.corpus.splits import load_gold
from raysrl.api import locate
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.bundle import MODEL, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.training.checkpoint import best_epoch


def without_floor(bundle: Bundle) -> Bundle:
    """Training scores an epoch before confidences are fitted, and so with no floor."""
    model = json.loads(bundle.files[MODEL])
    model["config"]["argument_floor"] = 0
    return Bundle({**bundle.files, MODEL: json.dumps(model).encode()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    bundle = without_floor(locate(parser.parse_args().model).load())
    run, predictor = bundle.provenance, make_predictor(bundle, device="cpu")
    dev = run["recipe"]["dev"]
    exported = evaluate(predictor, load_gold(dev), run["dev_given"])["spans"]["f1"]
    trained = best_epoch(run["history"])["dev_span_f1"]
    print(f"Span F1 on {dev}: {trained:.2f} in fp32, {exported:.2f} on {predictor.engine.name}")


if __name__ == "__main__":
    main()
