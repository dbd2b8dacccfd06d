"""One step of the optimiser. It queues work on a GPU, and never waits for it."""

from contextlib import nullcontext

import torch
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import bf16_compress_hook
from torch.nn.parallel import DistributedDataParallel

from raysrl.inference.torch_engine import prepare_device
from raysrl.models.contract import Learner
from raysrl.models.layers.attention import quicken_attention, trust_padding_masks
from raysrl.models.layers.encoder import freeze_below, layers_of
from raysrl.models.layers.precision import has_bf16
from raysrl.training.cpu import keep_freed_memory, quicken_dropout
from raysrl.training.feeding import Step
from raysrl.training.frozen import FrozenCache
from raysrl.training.optimiser import make_optimiser
from raysrl.training.pruning import plan_pruning
from raysrl.training.ranks import Ranks
from raysrl.training.recipe import Recipe

_STEPS_BETWEEN_PRUNING = 20


class Stepper:
    def __init__(self, recipe: Recipe, learner: Learner, steps: int, device: torch.device) -> None:
        self._recipe, self._steps, self._device = recipe, steps, device
        self._bf16 = recipe.precision == "bf16" or (recipe.precision == "auto" and has_bf16(device))
        self._ranks, self._encoder = Ranks.here(), learner.encoder
        self._is_fixed_below = bool(recipe.freeze_layers and recipe.freeze_embeddings)
        self._cache: FrozenCache | None = None
        self._prunings = plan_pruning(recipe, learner.encoder)
        prepare_device(device)
        if device.type == "cpu":
            keep_freed_memory()
            quicken_dropout(learner.loss)
        if self._encoder:
            self._prepare_encoder()
        self.loss = learner.loss.to(device)
        self.optimiser = make_optimiser(learner, recipe)
        self._model = self._distributed() if self._ranks.size > 1 else self.loss
        self._summed_loss = torch.zeros((), device=device)

    def start_round(self) -> None:
        self._model.train()
        if self._encoder and self._is_fixed_below:
            # With no dropout, what the frozen layers compute is the same in every epoch.
            self._encoder.eval()
            layers_of(self._encoder)[self._recipe.freeze_layers :].train()

    def take(self, step: Step) -> None:
        torch.manual_seed(step.seed)
        if self._cache:
            self._cache.admits = step.silver is None
        words = step.words if self._recipe.batch_examples else self._recipe.batch_words
        for packed in step.passes:
            model, is_last = self._model, packed is step.passes[-1]
            is_local = isinstance(model, DistributedDataParallel) and not is_last
            with model.no_sync() if is_local else nullcontext():  # type: ignore[operator]
                with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16):
                    loss = model(packed.on(self._device)) * packed.has_labels
                # DDP averages over ranks, where the global batch needs their sum.
                (loss * (self._ranks.size / words)).backward()
            self._summed_loss += loss.detach()
        # A norm that is not finite spoils the sum, and so is noticed when that is next read.
        self._summed_loss += 0 * torch.nn.utils.clip_grad_norm_(self.loss.parameters(), 1.0)
        for group in self.optimiser.param_groups:
            group["lr"] = self._rate_at(step.number) * group["peak"]
        self.optimiser.step()
        self.optimiser.zero_grad()
        if step.number % _STEPS_BETWEEN_PRUNING == 0:
            self.prune(step.number)

    def prune(self, step: int) -> None:
        """Prune as far as the schedule has come by that step."""
        for pruning in self._prunings:
            pruning.apply(self.optimiser, step / self._steps)

    def collect_loss(self) -> float:
        """The loss since it was last collected. This waits for the device."""
        loss = float(self._summed_loss)
        self._summed_loss.zero_()
        return loss

    def _rate_at(self, step: int) -> float:
        warmup = max(1.0, self._recipe.warmup * self._steps)
        fallen = (self._steps - step + 1) / (self._steps - warmup + 1)
        return min(step / warmup, fallen if self._recipe.schedule == "linear" else 1)

    def _prepare_encoder(self) -> None:
        recipe, encoder, on_cpu = self._recipe, self._encoder, self._device.type == "cpu"
        assert encoder
        if self._bf16 and on_cpu:
            quicken_attention(encoder)
        if not on_cpu:
            trust_padding_masks(encoder)
        if recipe.freeze_layers:
            freeze_below(encoder, recipe.freeze_layers)
        encoder.get_input_embeddings().requires_grad_(not recipe.freeze_embeddings)
        # A GPU computes those layers sooner than it could be sent their output.
        if self._is_fixed_below and on_cpu:
            room = int(recipe.cache_gb * 1e9 / self._ranks.size)
            dtype = torch.bfloat16 if self._bf16 else torch.float32
            self._cache = FrozenCache(encoder, recipe.freeze_layers, room, dtype)

    def _distributed(self) -> torch.nn.Module:
        model = DistributedDataParallel(
            self.loss,
            # A batch may lack some layer's labels, and so leave its parameters unused.
            find_unused_parameters=True,
            gradient_as_bucket_view=True,
            # Every rank has the same tables of definitions, and no step changes them.
            forward_sync_buffers=False,
        )
        if self._bf16 and self._device.type == "cuda":
            model.register_comm_hook(None, bf16_compress_hook)
        return model
