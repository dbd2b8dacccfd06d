"""Training and labelling speed on one device, its share of the time, and agreement with the CPU.

python benchmarks/gpu.py [--device cpu] [--recipe base] [--model M] [KEY=VALUE...]
"""

import argparse
import time
from collections.abc import Callable, Sequence

import torch
from torch.profiler import ProfilerActivity, profile

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.corpus.splits import load_gold
from raysrl.core.annotation import Sentence
from raysrl.core.errors import RaysrlError
from raysrl.core.objects import sentences_of
from raysrl.inference.bundle import STARTER, Bundle
from raysrl.inference.labeler import make_predictor
from raysrl.inference.pipeline import label_texts
from raysrl.inference.torch_engine import TorchEngine, why_no_gpu
from raysrl.models.architectures import predictor_for
from raysrl.models.contract import Predictor
from raysrl.registry.locating import locate_model
from raysrl.training.data import load_data
from raysrl.training.loop import Training
from raysrl.training.recipe import Recipe, load_recipe
from raysrl.training.start import built_on_every_core


def busy_seconds(work: Callable[[], object], device: str) -> float:
    """The time in the GPU's kernels and copies, or on a CPU in torch's operators."""
    on_cpu = device == "cpu"
    with profile(activities=[ProfilerActivity.CPU if on_cpu else ProfilerActivity.CUDA]) as trace:
        work()
    events = trace.key_averages()
    times = (e.self_cpu_time_total if on_cpu else e.self_device_time_total for e in events)
    return float(sum(times)) / 1e6


def measure_training(recipe: Recipe, steps: int, device: str) -> str:
    """Three rounds: one to warm up, one timed, and one under the profiler, which slows it."""
    limits = {"max_steps": 3 * steps, "eval_steps": steps, "epochs": 1000, "dev_sample": 20}
    recipe = recipe.changed(limits | {"patience": None, "prune": 0})
    data, lexicon = load_data(recipe, locate=locate_model)
    spec, network = built_on_every_core(recipe, data, lexicon)
    training = Training(recipe, spec, network, data, torch.device(device), lambda line: None)
    rounds = (each for each in training.epochs() if not each.unscored)
    next(rounds)
    before, timed = next(rounds).history
    share = busy_seconds(lambda: next(rounds), device) / (timed["seconds"] - before["seconds"])
    speed = timed["words_per_second"]
    return f"Training {recipe.name}: {speed:,.0f} words/s, {share:.0%} of the time on the device"


def measure_labelling(bundle: Bundle, texts: Sequence[str], repeats: int, device: str) -> str:
    # On a CPU too this runs torch, which is what stands in for the GPU.
    predictor = predictor_for(bundle.spec, TorchEngine.from_bundle(bundle, device))
    pairs = zip(
        labels(predictor, texts), labels(make_predictor(bundle, device="cpu"), texts), strict=True
    )
    frames = [(frames_of(found), frames_of(expected)) for found, expected in pairs]
    same = sum(len(found & expected) for found, expected in frames)
    total = sum(len({frame[0] for frame in found | expected}) for found, expected in frames)

    def work() -> int:
        return sum(len(each.tokens.starts) for each in label_texts(predictor, [*texts] * repeats))

    started = time.perf_counter()
    words, seconds = work(), time.perf_counter() - started
    share = busy_seconds(work, device) / seconds
    return (
        f"Labelling, one process in {predictor.engine.precision}: {words / seconds:,.0f} words/s, "
        f"{share:.0%} of the time on the device\n"
        f"Agreement with the CPU's engine: {same:,} of {total:,} frames are the same"
    )


def labels(predictor: Predictor, texts: Sequence[str]) -> list[Sentence]:
    return [each for batch in label_texts(predictor, texts) for each in sentences_of(*batch)]


def frames_of(sentence: Sentence) -> set[tuple[object, ...]]:
    return {
        (frame.predicate, frame.sense, *((a.role, a.start, a.end) for a in frame.arguments))
        for frame in sentence.frames
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--recipe", help="default: base on a GPU, starter on a CPU")
    parser.add_argument("--steps", type=int, help="in each round; default: 40, or 10 on a CPU")
    parser.add_argument("--model", default=str(STARTER), help="a joint bundle to label with")
    parser.add_argument("--text", default="ewt:dev", help="a split or gold file")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")
    options = parser.parse_args()
    device, on_cpu = options.device, options.device == "cpu"
    if not on_cpu and (cause := why_no_gpu()):
        raise RaysrlError(f"{cause}; --device cpu needs no GPU")
    recipe = load_recipe(options.recipe or ("starter" if on_cpu else "base"), options.overrides)
    fetch_if_missing([*recipe.sources(), options.text], print)
    print("CPU" if on_cpu else torch.cuda.get_device_name(device), "with torch", torch.__version__)
    print(measure_training(recipe, options.steps or (10 if on_cpu else 40), device))
    texts = [gold.sentence.text for gold in load_gold(options.text)]
    print(measure_labelling(locate_model(options.model).load(), texts, 1 if on_cpu else 40, device))


if __name__ == "__main__":
    try:
        main()
    except RaysrlError as error:
        raise SystemExit(f"error: {error}") from None
