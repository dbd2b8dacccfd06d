"""The training loop. Under `torch.distributed`, each rank runs it and all train one model."""

import math
import random
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import accumulate
from statistics import fmean
from typing import Any

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from raysrl.errors import RaysrlError
from raysrl.evaluation.evaluate import count_each
from raysrl.inference.torch_engine import TorchEngine, has_bf16
from raysrl.models.architectures import learner_for, predictor_for
from raysrl.models.contract import Spec
from raysrl.models.layers.encoder import freeze_below, keep_attention_in_float32
from raysrl.models.layers.feed_forward import feed_forward_blocks
from raysrl.scoring.counts import summed
from raysrl.scoring.summary import headline, scores_of
from raysrl.training.checkpoint import CHOSEN_BY, Checkpoint, History, best_epoch, merit
from raysrl.training.cpu import keep_freed_memory, quicken_dropout
from raysrl.training.data import TrainingData, dev_given
from raysrl.training.optimiser import make_optimiser
from raysrl.training.plan import Batch, plan_rounds
from raysrl.training.pruning import prune, share_pruned
from raysrl.training.recipe import Recipe
from raysrl.training.silver_stream import PartReader, SilverStream, read_here

_SECONDS_BETWEEN_LINES = 60
# With `eval_steps`, saving after every score would take longer than the steps between them.
_SECONDS_BETWEEN_CHECKPOINTS = 300
_STEPS_BETWEEN_PRUNING = 20


class Training:
    def __init__(
        self,
        recipe: Recipe,
        spec: Spec,
        network: torch.nn.Module,
        data: TrainingData,
        device: torch.device,
        progress: Callable[[str], None],
        read_silver: PartReader = read_here,
    ) -> None:
        self._recipe, self._spec, self._network, self._data = recipe, spec, network, data
        self._device, self._progress, self._read_silver = device, progress, read_silver
        self._rank = distributed.get_rank() if distributed.is_initialized() else 0
        self._ranks = distributed.get_world_size() if distributed.is_initialized() else 1
        self._bf16 = recipe.precision == "bf16" or (recipe.precision == "auto" and has_bf16(device))
        torch.manual_seed(recipe.seed)
        self._learner = learner = learner_for(spec, network, data.all_training())
        if device.type == "cpu":
            keep_freed_memory()
            quicken_dropout(network)
        if learner.encoder and self._bf16 and device.type == "cpu":
            keep_attention_in_float32(learner.encoder)
        if learner.encoder and recipe.freeze_layers:
            freeze_below(learner.encoder, recipe.freeze_layers)
        if learner.encoder:
            learner.encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
        self._batcher, self._loss = learner.batcher, learner.loss.to(device)
        self._optimiser = make_optimiser(learner, recipe)
        self._plan = plan_rounds(recipe, data, learner.batcher)
        self._steps_before = [0, *accumulate(len(each.batches) for each in self._plan)]
        self._steps = self._steps_before[-1]

    def epochs(self, resume: Checkpoint | None = None) -> Iterator[Checkpoint]:
        """Train for as long as remains. Save each checkpoint before asking for the next."""
        history: History = []
        if resume:
            history, best = list(resume.history), resume.best
            self._loss.load_state_dict(resume.weights)
            self._optimiser.load_state_dict(resume.optimiser)
            self._progress(
                f"Resuming after epoch {history[-1]['epoch']:.4g} of {self._plan[-1].epoch:.4g}"
            )
        model: torch.nn.Module = self._loss
        if self._ranks > 1:
            # A batch may lack some layer's labels, and so leave its parameters unused.
            model = DistributedDataParallel(
                model, find_unused_parameters=True, gradient_as_bucket_view=True
            )
        silver = self._silver_after(history)
        saved = spent = history[-1]["seconds"] if history else 0.0
        while not self._is_finished(history):
            index, started = len(history), time.monotonic()
            step = self._steps_before[index + 1]
            stage = self._learner.begin(history[-1]["epoch"] if history else 0)
            metrics = {"epoch": self._plan[index].epoch, **self._train_round(model, index, silver)}
            metrics |= self._evaluate() | (silver.state if silver else {})
            # Every rank goes by the leader's clock, so that all stop and save together.
            spent += self._gather(time.monotonic() - started)[0]
            pruned = share_pruned(self._recipe.prune, step / self._steps)
            metrics |= {"stage": stage, "pruned": pruned, "step": step, "seconds": spent}
            history = [*history, metrics]
            if best_epoch(history) is metrics:
                best = {k: v.to("cpu", copy=True) for k, v in self._network.state_dict().items()}
            self._progress(", ".join(f"{name} {value:.4g}" for name, value in metrics.items()))
            is_due = not self._recipe.eval_steps or spent - saved > _SECONDS_BETWEEN_CHECKPOINTS
            if is_due or self._is_finished(history):
                saved, optimiser = spent, self._optimiser.state_dict()
                yield Checkpoint(history, best, self._loss.state_dict(), optimiser)

    def predictor(self) -> Any:
        """The model as it is now."""
        return predictor_for(self._spec, TorchEngine(self._network.eval(), self._device))

    def _silver_after(self, history: History) -> SilverStream | None:
        if not self._data.silver:
            return None
        threshold, last = self._spec.abilities.rating_threshold, history[-1] if history else {}
        return SilverStream(
            self._recipe, self._data, self._batcher, threshold, self._read_silver, last
        )

    def _is_finished(self, history: History) -> bool:
        if not history:
            return False
        # A tie is no improvement.
        peak = max(history, key=merit)
        return (
            len(history) == len(self._plan)
            or peak["stage"] * (history[-1]["step"] - peak["step"])
            >= (self._recipe.patience or math.inf)
            or history[-1]["seconds"] >= 3600 * (self._recipe.max_hours or math.inf)
        )

    def _train_round(
        self, model: torch.nn.Module, index: int, silver: SilverStream | None
    ) -> dict[str, float]:
        generator = random.Random(f"{self._recipe.seed}/{index}/{self._rank}")
        torch.manual_seed(generator.getrandbits(32))
        model.train()
        first_step = self._steps_before[index]
        started = last_line = time.monotonic()
        loss, words = 0.0, 0
        for done, planned in enumerate(self._plan[index].batches, 1):
            batch = next(silver) if silver and not planned else planned
            loss += self._step(model, batch, first_step + done, generator)
            words += sum(map(self._batcher.words_in, batch))
            if (now := time.monotonic()) - last_line > _SECONDS_BETWEEN_LINES:
                last_line = now
                minutes = (self._steps - first_step - done) * (now - started) / done / 60
                self._progress(
                    f"step {first_step + done}/{self._steps}, "
                    f"loss {self._ranks * loss / words:.3f}, "
                    f"{words / (now - started):,.0f} words/s, {minutes:.0f} min left"
                )
        speed = words / (time.monotonic() - started)
        return {"loss": sum(self._gather(loss)) / words, "words_per_second": speed}

    def _step(
        self, model: torch.nn.Module, batch: Batch, step: int, generator: random.Random
    ) -> float:
        share, passes = batch[self._rank :: self._ranks], self._recipe.accumulation
        words = self._recipe.batch_words
        if self._recipe.batch_examples:
            words = sum(map(self._batcher.words_in, batch))
        loss = 0.0
        for index in range(passes):
            part = share[index::passes]
            is_local = isinstance(model, DistributedDataParallel) and index < passes - 1
            with model.no_sync() if is_local else nullcontext():  # type: ignore[operator]
                # A rank with no share must still join the others' step, with a loss of zero.
                its_loss = self._loss_of(model, part or batch[:1], generator) * bool(part)
                # DDP averages over ranks, where the global batch needs their sum.
                (its_loss * self._ranks / words).backward()
            loss += float(its_loss.detach())
        if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise RaysrlError(f"training diverged at step {step}; lower the learning rates")
        warmup = max(1.0, self._recipe.warmup * self._steps)
        fallen = (self._steps - step + 1) / (self._steps - warmup + 1)
        factor = min(step / warmup, fallen if self._recipe.schedule == "linear" else 1)
        for group in self._optimiser.param_groups:
            group["lr"] = factor * group["peak"]
        self._optimiser.step()
        self._optimiser.zero_grad()
        if self._recipe.prune and (step % _STEPS_BETWEEN_PRUNING == 0 or step == self._steps):
            blocks = feed_forward_blocks(self._learner.encoder)
            prune(blocks, self._optimiser, share_pruned(self._recipe.prune, step / self._steps))
        return loss

    def _loss_of(self, model: torch.nn.Module, items: Batch, generator: random.Random) -> Any:
        tensors = {
            part: {name: torch.from_numpy(array).to(self._device) for name, array in arrays.items()}
            for part, arrays in self._batcher(items, generator).items()
        }
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16):
            return model(tensors)

    def _evaluate(self) -> dict[str, float]:
        share, abilities = self._data.dev[self._rank :: self._ranks], self._spec.abilities
        own = summed(count_each(self.predictor(), share, dev_given(self._data, abilities)))
        scores = headline(scores_of(summed(self._gather(own)), abilities.rating_threshold))
        # A span model may be chosen on heads, if they are all that dev marks.
        chosen = fmean(
            scores.get(name, scores.get("head_f1", 0)) for name in self._learner.measures
        )
        return {f"dev_{name}": value for name, value in scores.items()} | {CHOSEN_BY: chosen}

    def _gather(self, value: Any) -> list[Any]:
        values = [value] * self._ranks
        if self._ranks > 1:
            distributed.all_gather_object(values, value)
        return values
