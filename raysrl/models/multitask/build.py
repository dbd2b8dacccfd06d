"""An untrained model of the paper's, fitted to its training data."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from raysrl.core.annotation import GoldSentence
from raysrl.core.errors import RaysrlError
from raysrl.core.lexicon import Lexicon
from raysrl.models.batching.ratings import rated_properties
from raysrl.models.builder import Builder
from raysrl.models.contract import Arrays, Learner
from raysrl.models.multitask.config import MultitaskConfig
from raysrl.models.multitask.embeddings import Embeddings
from raysrl.models.multitask.inputs import wanted_arguments
from raysrl.models.multitask.learning import MultitaskBatcher, MultitaskLoss
from raysrl.models.multitask.network import MultitaskNetwork
from raysrl.models.multitask.spec import MultitaskSpec
from raysrl.models.senses.build import build_inventory, extend_inventory


class MultitaskBuilder(Builder[MultitaskConfig, MultitaskSpec, MultitaskNetwork]):
    def build(
        self,
        config: MultitaskConfig,
        lexicon: Lexicon,
        training: Sequence[GoldSentence],
        cache: Path,
    ) -> tuple[MultitaskSpec, MultitaskNetwork]:
        arguments = [
            a for g in training for f in g.sentence.frames for a in wanted_arguments(f, config)
        ]
        properties, usual = rated_properties(training, config.rating_threshold)
        if config.rates and not properties:
            raise RaysrlError("model.tasks: train has no proto-role ratings; use roles")
        if config.tags_roles and not arguments:
            raise RaysrlError("model.tasks: train has no numbered roles; use proto_roles")
        if config.tags_roles and not all(gold.marks_spans for gold in training):
            raise RaysrlError("train: this model learns spans, and some of train marks heads alone")
        roles = sorted({argument.role for argument in arguments})
        inventory = build_inventory(lexicon, training)
        spec = MultitaskSpec(
            config, roles, properties, usual, inventory, Embeddings.load(config, cache)
        )
        return spec, self.blank_network(spec)

    def blank_network(self, spec: MultitaskSpec) -> MultitaskNetwork:
        sizes = (spec.embeddings.width, len(spec.roles), len(spec.properties))
        return MultitaskNetwork(*sizes, spec.config)

    def learner(
        self, spec: MultitaskSpec, network: MultitaskNetwork, training: Sequence[GoldSentence]
    ) -> Learner:
        config, loss = spec.config, MultitaskLoss(network, spec)
        measures = ["core_span_f1"] * config.tags_roles + ["proto_role_f1"] * config.rates
        first_phase = config.locator_epochs * config.locates
        return Learner(
            MultitaskBatcher(spec, loss),
            loss,
            None,
            measures,
            first_phase,
            loss.begin,
            batches_use_device=True,
        )

    def with_rolesets(
        self, spec: MultitaskSpec, added: Lexicon, tensors: Arrays
    ) -> tuple[MultitaskSpec, Arrays]:
        return replace(spec, inventory=extend_inventory(spec.inventory, added)), {}


BUILDER = MultitaskBuilder()
