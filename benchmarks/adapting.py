"""What `raysrl train adapt` gains on a domain, and loses on general text. It runs without Ray.

    python benchmarks/adapting.py [--only kitchen|genre] [--genre G] [--on dev] [KEY=VALUE...]

The kitchen example is scored on its test sentences, and 200 sentences of one genre of EWT dev on
that genre of test. `--on dev` reads no test sentence, so use it to choose the recipe's settings.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import torch

from raysrl.annotations.corpus.splits import load_gold
from raysrl.annotations.corpus.store import home
from raysrl.annotations.formats.catalogue import written
from raysrl.core.annotation import GoldSentence
from raysrl.inference.labeler import make_predictor
from raysrl.training.comparison import change_rows
from raysrl.training.data import load_data
from raysrl.training.finish import finished_bundle
from raysrl.training.loop import Training
from raysrl.training.recipe import load_recipe
from raysrl.training.seen import run_checksums
from raysrl.training.start import untrained_model

KITCHEN = Path(__file__).parent.parent / "examples/kitchen"
GENRE_SENTENCES = 200


def adapt(overrides: list[str], domain: list[GoldSentence] | None, general: str) -> None:
    """Without `domain`, the sentences that the recipe holds out stand for it."""
    wall, cpu = time.monotonic(), time.process_time()
    recipe = load_recipe("adapt", overrides)
    data, lexicon = load_data(recipe)
    spec, network = untrained_model(recipe, data, lexicon, home() / "cache")
    training = Training(recipe, spec, network, data, torch.device("cpu"), lambda line: None)
    *_, last = training.epochs()
    bundle = finished_bundle(recipe, spec, data, last, {})
    print(
        f"Adapted in {time.monotonic() - wall:.0f} s ({time.process_time() - cpu:.0f} s of CPU); "
        f"it runs on {make_predictor(bundle, device='cpu').engine.name}"
    )
    assert data.start
    seen = run_checksums(recipe, data, last.history)
    for title, golds in (("The domain", domain or data.dev), (general, load_gold(general))):
        unseen = [gold for gold in golds if gold.sentence not in seen]
        print(f"{title}, {len(unseen):,} sentences")
        print(*change_rows(data.start, bundle, unseen), sep="\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["kitchen", "genre"])
    parser.add_argument("--genre", default="reviews")
    parser.add_argument("--on", choices=["dev", "test"], default="test")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    options = parser.parse_args()
    split = f"ewt:{options.on}"
    if options.only != "genre":
        print("Kitchen")
        own = [f"train={KITCHEN / 'corrected.frames'}", f"frames={KITCHEN / 'frames'}"]
        test = load_gold(str(KITCHEN / "test.frames")) if options.on == "test" else None
        adapt([*own, *options.overrides], test, split)
    if options.only != "kitchen":
        print(f"EWT's {options.genre}")
        golds = load_gold(f"ewt:dev:{options.genre}")
        random.Random(0).shuffle(golds)
        test = load_gold(f"{split}:{options.genre}") if options.on == "test" else None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "genre.frames")
            path.write_text("".join(written(golds[:GENRE_SENTENCES], "frames")), "utf-8")
            adapt([f"train={path}", *options.overrides], test or golds[GENRE_SENTENCES:], split)


if __name__ == "__main__":
    main()
