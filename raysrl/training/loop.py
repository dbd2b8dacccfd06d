"""The training loop. Under `torch.distributed`, each rank runs it and all train one model."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, groupby
from statistics import fmean

import torch

from raysrl.annotations.metrics.counts import summed
from raysrl.annotations.metrics.summary import headline, scores_of
from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.evaluation.evaluate import count_each
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.architectures import predictor_for
from raysrl.models.contract import Predictor, Spec
from raysrl.training.checkpoint import CHOSEN_BY, Checkpoint, History, best_epoch, merit
from raysrl.training.data import TrainingData, dev_given
from raysrl.training.feeding import Feed
from raysrl.training.plan import plan_rounds
from raysrl.training.pruning import share_pruned
from raysrl.training.ranks import Ranks
from raysrl.training.recipe import Recipe
from raysrl.training.silver_pools import PoolReader, read_here
from raysrl.training.silver_stream import SilverStream, check_usable
from raysrl.training.start import learner_of
from raysrl.training.stepping import Stepper
from raysrl.training.totals import RoundTotals

_SECONDS_BETWEEN_LINES = 60
# Only this often does the loop wait for the device and the other ranks, and look at the clock.
STEPS_BETWEEN_WAITS = 10


class Training:
    """A round is the steps between two scores on dev.

    Every few steps, `chart` gets the step's number and the loss a word since its last call.
    """

    def __init__(
        self,
        recipe: Recipe,
        spec: Spec,
        network: torch.nn.Module,
        data: TrainingData,
        device: torch.device,
        progress: Callable[[str], None],
        read_silver: PoolReader = read_here,
        chart: Callable[[int, float], None] = lambda step, loss: None,
    ) -> None:
        self._recipe, self._spec, self._network, self._data = recipe, spec, network, data
        self._device, self._progress, self._read_silver = device, progress, read_silver
        self._ranks, self._chart = Ranks.here(), chart
        torch.manual_seed(recipe.seed)
        self._learner = learner = learner_of(recipe, spec, network, data)
        self._plan = plan_rounds(recipe, data, learner.batcher)
        self._steps_before = [0, *accumulate(len(round_.batches) for round_ in self._plan)]
        self._steps = self._steps_before[-1]
        self._stepper = Stepper(recipe, learner, self._steps, device)
        batches = [batch for round_ in self._plan for batch in round_.batches]
        self._feed = Feed(recipe, data, learner.batcher, batches, self._ranks)
        self._history: History = []
        self._best: dict[str, torch.Tensor] = {}
        self._totals = RoundTotals.read({}, has_silver=bool(data.silver))
        self._saved_at = self._told_at = 0.0

    def epochs(self, resume: Checkpoint | None = None) -> Iterator[Checkpoint]:
        """Train for as long as remains. Save each checkpoint that is due before asking for more.

        One comes after each score on dev, and between scores every `checkpoint_minutes`.
        """
        if resume:
            self._restore(resume)
        self._saved_at = self._told_at = self._totals.seconds
        silver = None
        if self._data.silver:
            inputs = (self._recipe, self._data, self._spec, self._ranks, self._read_silver)
            silver = SilverStream(*inputs, self._totals.silver)
        while not self._is_finished():
            phase = self._learner.begin(self._history[-1]["epoch"] if self._history else 0)
            yield from self._train_round(silver)
            self._score_round(phase)
            yield self._checkpoint(self._is_finished() or self._is_time_to_save())

    def predictor(self) -> Predictor:
        """The model as it is now, as dev scores it."""
        engine = TorchEngine.at_precision(self._network, self._device, self._recipe.precision)
        return predictor_for(_with_default_decoding(self._spec), engine)

    def _restore(self, checkpoint: Checkpoint) -> None:
        self._history, self._best = list(checkpoint.history), checkpoint.best
        self._stepper.loss.load_state_dict(checkpoint.weights)
        self._stepper.optimiser.load_state_dict(checkpoint.optimiser)
        stored = checkpoint.unscored or (self._history[-1] if self._history else {})
        self._totals = RoundTotals.read(stored, has_silver=bool(self._data.silver))
        epoch = self._history[-1]["epoch"] if self._history else 0
        if checkpoint.unscored:
            current = self._plan[len(self._history)]
            done = self._totals.step - self._steps_before[len(self._history)]
            epoch += (current.epoch - epoch) * done / len(current.batches)
        self._progress(f"Resuming after epoch {epoch:.4g} of {self._plan[-1].epoch:.4g}")

    def _train_round(self, silver: SilverStream | None) -> Iterator[Checkpoint]:
        totals, last = self._totals, self._steps_before[len(self._history) + 1]
        is_ahead = self._device.type == "cuda" and not self._learner.batches_use_device
        numbers = range(totals.step + 1, last + 1)
        self._stepper.start_round()
        silver_counts, started = Counter[str](), time.monotonic()
        # Waiting costs a CPU nothing, so there a very short run charts every step.
        is_short = self._device.type == "cpu" and self._steps < 3 * STEPS_BETWEEN_WAITS
        between_waits = 1 if is_short else STEPS_BETWEEN_WAITS
        loss_before, words_before = totals.summed_loss, totals.words
        for step in self._feed.steps(numbers, silver, is_ahead):
            self._stepper.take(step)
            totals.step = step.number
            totals.words += step.words
            if step.silver:
                totals.silver |= step.silver.position
                silver_counts.update(step.silver.counts)
            if step.number % between_waits and step.number < last:
                continue
            self._add_up(silver_counts, started)
            silver_counts.clear()
            loss, words = totals.summed_loss - loss_before, totals.words - words_before
            self._chart(step.number, loss / max(1, words))
            loss_before, words_before = totals.summed_loss, totals.words
            started = time.monotonic()
            if (
                step.number % STEPS_BETWEEN_WAITS == 0
                and step.number < last
                and self._is_time_to_save()
            ):
                yield self._checkpoint(due=True)

    def _add_up(self, silver_counts: Counter[str], started: float) -> None:
        """Adds every rank's counts to the totals. All use the leader's clock, to stop together."""
        totals, loss = self._totals, self._stepper.collect_loss()
        seconds = (time.monotonic() - started) * (self._ranks.own == 0)
        added = self._ranks.totals({**silver_counts, "loss": loss, "seconds": seconds})
        totals.summed_loss += added["loss"]
        totals.seconds += added["seconds"]
        totals.training_seconds += added["seconds"]
        for name in silver_counts:
            totals.silver[name] += added[name]
        if not math.isfinite(totals.summed_loss):
            raise RaysrlError(f"training diverged by step {totals.step}; lower the learning rates")
        if self._data.silver:
            check_usable(totals.silver, self._data.silver)
        if totals.seconds - self._told_at > _SECONDS_BETWEEN_LINES:
            self._told_at = totals.seconds
            minutes = (self._steps - totals.step) * totals.seconds / totals.step / 60
            self._progress(
                f"step {totals.step}/{self._steps}, "
                f"loss {totals.loss:.3f}, "
                f"{totals.words_per_second:,.0f} words/s, "
                f"{minutes:.0f} min left"
            )

    def _score_round(self, phase: int) -> None:
        totals, started = self._totals, time.monotonic()
        # Rounds are ranked by how far they are pruned, so the weights must be pruned that far.
        self._stepper.prune(totals.step)
        most_pruned = max(self._recipe.prune, self._recipe.prune_heads)
        metrics = {
            "epoch": self._plan[len(self._history)].epoch,
            "loss": totals.loss,
            "words_per_second": totals.words_per_second,
            **self._evaluate(),
            **totals.silver,
            "phase": phase,
            "pruned": share_pruned(most_pruned, totals.step / self._steps),
            "step": totals.step,
            "seconds": totals.seconds + self._ranks.gather(time.monotonic() - started)[0],
        }
        self._history = [*self._history, metrics]
        if best_epoch(self._history) is metrics:
            self._best = {name: value.clone() for name, value in self._network.state_dict().items()}
        self._totals = RoundTotals(totals.step, metrics["seconds"], silver=totals.silver)
        self._progress(", ".join(f"{name} {value:.4g}" for name, value in metrics.items()))

    def _evaluate(self) -> dict[str, float]:
        share, abilities = self._share_of_dev(), self._spec.abilities
        counts = summed(count_each(self.predictor(), share, dev_given(self._data, abilities)))
        scores = headline(scores_of(summed(self._ranks.gather(counts)), abilities.rating_threshold))
        # A span model may be chosen on heads, if they are all that dev marks.
        chosen = fmean(
            scores.get(name, scores.get("head_f1", 0)) for name in self._learner.measures
        )
        return {f"dev_{name}": value for name, value in scores.items()} | {CHOSEN_BY: chosen}

    def _share_of_dev(self) -> Sequence[GoldSentence]:
        """This rank's sentences. Where dev marks mentions, they are whole documents."""
        dev = self._data.dev
        if not any(gold.mentions for gold in dev):
            return self._ranks.share(dev)
        documents = [list(group) for _, group in groupby(dev, lambda gold: gold.document)]
        return list(chain(*self._ranks.share(documents)))

    def _is_time_to_save(self) -> bool:
        return self._totals.seconds - self._saved_at >= 60 * self._recipe.checkpoint_minutes

    def _checkpoint(self, due: bool) -> Checkpoint:
        if due:
            self._saved_at = self._totals.seconds
        weights, optimiser = self._stepper.loss.state_dict(), self._stepper.optimiser.state_dict()
        unscored = self._totals.flat() if self._totals.words else {}
        return Checkpoint(self._history, self._best, weights, optimiser, unscored, due)

    def _is_finished(self) -> bool:
        if not (history := self._history):
            return False
        # On a tie, `max` keeps the earlier round, so patience runs out.
        peak = max(history, key=merit)
        return (
            len(history) == len(self._plan)
            or peak["phase"] * (history[-1]["step"] - peak["step"])
            >= (self._recipe.patience or math.inf)
            or history[-1]["seconds"] >= 3600 * (self._recipe.max_hours or math.inf)
        )


def _with_default_decoding(spec: Spec) -> Spec:
    """Dev is scored with default decoding, so that changing it later needs no training."""
    fields = type(spec.config).model_fields
    defaults = {name: fields[name].default for name in spec.config.decoding_settings}
    return replace(spec, config=spec.config.model_copy(update=defaults))  # type: ignore[type-var]
