"""The training loop. Under `torch.distributed`, each rank runs it and all train one model."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from raysrl.annotation import GoldSentence
from raysrl.errors import RaysrlError
from raysrl.inference.evaluate import count_each
from raysrl.inference.torch_engine import TorchEngine
from raysrl.models.encoder import keep_attention_in_float32
from raysrl.models.feed_forward import feed_forward_blocks
from raysrl.models.joint.loss import JointLoss
from raysrl.models.joint.network import JointNetwork
from raysrl.models.joint.predict import JointPredictor
from raysrl.models.joint.schema import JointSchema
from raysrl.models.joint.targets import BatchMaker, SyntaxLabels
from raysrl.scoring.counts import summed
from raysrl.scoring.summary import headline, scores_of
from raysrl.training.checkpoint import Checkpoint, History, best_epoch
from raysrl.training.data import TrainingData, plan_epochs
from raysrl.training.pruning import prune, share_pruned
from raysrl.training.recipe import Recipe

_SECONDS_BETWEEN_LINES = 60
_STEPS_BETWEEN_PRUNING = 20


class Training:
    def __init__(
        self,
        recipe: Recipe,
        schema: JointSchema,
        network: JointNetwork,
        data: TrainingData,
        device: torch.device,
        progress: Callable[[str], None],
    ) -> None:
        self._recipe, self._schema, self._network, self._data = recipe, schema, network, data
        self._device, self._progress = device, progress
        self._rank = distributed.get_rank() if distributed.is_initialized() else 0
        self._ranks = distributed.get_world_size() if distributed.is_initialized() else 1
        self._bf16 = recipe.precision == "bf16" or (
            recipe.precision == "auto" and _has_bf16(device)
        )
        if self._bf16 and device.type == "cpu":
            keep_attention_in_float32(network.words.encoder)
        network.words.encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)

        torch.manual_seed(recipe.seed)
        syntax = SyntaxLabels.of(data.all_training())
        self._make_batch = BatchMaker(schema, syntax)
        self._loss = JointLoss(network, schema, syntax).to(device)
        self._optimiser = _optimiser(self._loss, recipe)
        self._plan = plan_epochs(recipe, data, self._make_batch.pieces_in)
        self._steps = sum(map(len, self._plan))

    def epochs(self, resume: Checkpoint | None = None) -> Iterator[Checkpoint]:
        """Train the epochs that remain. Save each checkpoint before asking for the next."""
        history: History = []
        if resume:
            history, best = list(resume.history), resume.best
            self._loss.load_state_dict(resume.weights)
            self._optimiser.load_state_dict(resume.optimiser)
            self._progress(f"Resuming after epoch {len(history)} of {len(self._plan)}")
        model: torch.nn.Module = self._loss
        if self._ranks > 1:
            # A batch may lack some layer's labels, and so leave its parameters unused.
            model = DistributedDataParallel(
                model, find_unused_parameters=True, gradient_as_bucket_view=True
            )
        for epoch in range(len(history), len(self._plan)):
            metrics = {"epoch": epoch + 1, **self._train_epoch(model, epoch), **self._evaluate()}
            progress = sum(map(len, self._plan[: epoch + 1])) / self._steps
            metrics["pruned"] = share_pruned(self._recipe.prune, progress)
            history = [*history, metrics]
            if best_epoch(history) is metrics:
                best = {k: v.to("cpu", copy=True) for k, v in self._network.state_dict().items()}
            self._progress(", ".join(f"{name} {value:.4g}" for name, value in metrics.items()))
            yield Checkpoint(history, best, self._loss.state_dict(), self._optimiser.state_dict())

    def _train_epoch(self, model: torch.nn.Module, epoch: int) -> dict[str, float]:
        generator = random.Random(f"{self._recipe.seed}/{epoch}/{self._rank}")
        torch.manual_seed(generator.getrandbits(32))
        model.train()
        first_step = sum(map(len, self._plan[:epoch]))
        started = last_line = time.monotonic()
        loss, words = 0.0, 0
        for done, batch in enumerate(self._plan[epoch], 1):
            loss += self._step(model, batch, first_step + done, generator)
            words += sum(len(gold.sentence.tokens) for gold in batch)
            if (now := time.monotonic()) - last_line > _SECONDS_BETWEEN_LINES:
                last_line = now
                minutes = (self._steps - first_step - done) * (now - started) / done / 60
                self._progress(
                    f"epoch {epoch + 1}/{len(self._plan)}, step {first_step + done}/{self._steps}, "
                    f"loss {self._ranks * loss / words:.3f}, "
                    f"{words / (now - started):,.0f} words/s, {minutes:.0f} min left"
                )
        speed = words / (time.monotonic() - started)
        return {"loss": sum(self._gather(loss)) / words, "words_per_second": speed}

    def _step(
        self, model: torch.nn.Module, batch: list[GoldSentence], step: int, generator: random.Random
    ) -> float:
        share, passes = batch[self._rank :: self._ranks], self._recipe.accumulation
        loss = 0.0
        for index in range(passes):
            part = share[index::passes]
            is_local = isinstance(model, DistributedDataParallel) and index < passes - 1
            with model.no_sync() if is_local else nullcontext():  # type: ignore[operator]
                # A rank with no share must still join the others' step, with a loss of zero.
                its_loss = self._loss_of(model, part or batch[:1], generator) * bool(part)
                # DDP averages over ranks, where the global batch needs their sum.
                (its_loss * self._ranks / self._recipe.batch_words).backward()
            loss += float(its_loss.detach())
        if not torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise RaysrlError(f"training diverged at step {step}; lower the learning rates")
        warmup = max(1.0, self._recipe.warmup * self._steps)
        factor = min(step / warmup, (self._steps - step + 1) / (self._steps - warmup + 1))
        for group in self._optimiser.param_groups:
            group["lr"] = factor * group["peak"]
        self._optimiser.step()
        self._optimiser.zero_grad()
        if self._recipe.prune and (step % _STEPS_BETWEEN_PRUNING == 0 or step == self._steps):
            blocks = feed_forward_blocks(self._network.words.encoder)
            prune(blocks, self._optimiser, share_pruned(self._recipe.prune, step / self._steps))
        return loss

    def _loss_of(
        self, model: torch.nn.Module, golds: list[GoldSentence], generator: random.Random
    ) -> Any:
        tensors = {
            part: {name: torch.from_numpy(array).to(self._device) for name, array in arrays.items()}
            for part, arrays in self._make_batch(golds, generator).items()
        }
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16):
            return model(tensors)

    def _evaluate(self) -> dict[str, float]:
        predictor = JointPredictor(self._schema, TorchEngine(self._network.eval(), self._device))
        share = self._data.dev[self._rank :: self._ranks]
        counts = summed(self._gather(summed(count_each(predictor, share, gold_predicates=False))))
        scores = headline(scores_of(counts, predictor.rating_threshold))
        return {f"dev_{name}": value for name, value in scores.items()}

    def _gather(self, value: Any) -> list[Any]:
        values = [value] * self._ranks
        if self._ranks > 1:
            distributed.all_gather_object(values, value)
        return values


def _has_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _optimiser(loss: JointLoss, recipe: Recipe) -> torch.optim.Optimizer:
    in_encoder = set(loss.network.words.encoder.parameters())
    groups: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for parameter in loss.parameters():
        if parameter.requires_grad:
            rate = recipe.encoder_learning_rate if parameter in in_encoder else recipe.learning_rate
            decay = recipe.weight_decay if parameter.ndim > 1 else 0.0
            groups.setdefault((rate, decay), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": each, "peak": rate, "weight_decay": decay}
            for (rate, decay), each in groups.items()
        ],
        betas=(0.9, 0.98),
        fused=True,
    )
