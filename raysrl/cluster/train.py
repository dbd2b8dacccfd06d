"""Runs a recipe on Ray Train, and turns its best epoch into a bundle."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import ray
import ray.util.queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.metrics.summary import headline, shown
from raysrl.cluster.connection import connected
from raysrl.cluster.fitting import fit
from raysrl.cluster.placement import check_machines, placement_of, uses_gpus
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of, store_of
from raysrl.inference.bundle import Bundle, StoredBundle, check_replaceable
from raysrl.registry.locating import locate_model
from raysrl.registry.pyfunc import log_model
from raysrl.registry.tracking import Run, tracked_run
from raysrl.registry.versions import RegisteredModel
from raysrl.training.assistants import load_assistants
from raysrl.training.building import built_on_every_core
from raysrl.training.data import TrainingData, load_data
from raysrl.training.finish import code_version, finished_bundle
from raysrl.training.recipe import Recipe, load_recipe
from raysrl.training.silver_stream import silver_summary
from raysrl.training.stored_settings import check_settings, store_settings


class Trained(NamedTuple):
    bundle: Bundle
    data: TrainingData


def train_by_default(overrides: Sequence[str], progress: Callable[[str], None]) -> Trained:
    """`base` where GPUs will be used, else `starter`."""
    with connected() as capacity:
        base = load_recipe("base", overrides)
        recipe = base if uses_gpus(base, capacity) else load_recipe("starter", overrides)
        return train(recipe, progress)


def train(recipe: Recipe, progress: Callable[[str], None]) -> Trained:
    """Train, or resume the same recipe on the same data, and store and register the bundle."""
    output = address_of(recipe.output) if recipe.output else None
    if output:
        check_replaceable(output)
    fetch_if_missing(recipe.sources(), progress)
    data, lexicon = load_data(recipe, locate=locate_model)
    name = run_name(recipe, data)
    folder = f"{address_of(recipe.storage)}/{name}"
    probe = claim_folder(folder, recipe)

    parameters = recipe.model_dump() | {"data_digest": data.digest, "code_version": code_version()}
    if data.silver:
        parameters["made_from"] = dict(enumerate(data.silver.records, 1))
    with ExitStack() as tracking:
        with connected() as capacity:
            placement = placement_of(recipe, capacity)
            check_machines(placement, probe, progress)
            progress(f"Building the model for run {name}, on {placement}")
            spec, _ = model = built_on_every_core(recipe, data, lexicon)
            assistants = load_assistants(recipe, spec.abilities)
            run = tracking.enter_context(tracked_run("raysrl-training", name, parameters))
            with _relayed(progress, run) as messages:
                checkpoint = fit(recipe, model, data, folder, placement, messages=messages)

        if data.silver:
            progress(silver_summary(checkpoint.history[-1]))
        progress("Exporting the best epoch, and scoring the result")
        output = output or f"{folder}/bundle"
        finished_bundle(recipe, spec, data, checkpoint, assistants).save(output)
        bundle = StoredBundle.at(output).load()
        scores = headline(bundle.provenance["dev_scores"])
        listed = ", ".join(f"{measure} {shown(measure, x)}" for measure, x in scores.items())
        progress(f"On {data.dev_name}: {listed}")
        progress(f"Bundle: {output}")
        run.log_history(checkpoint.history)
        run.log_metrics({f"bundle_{measure}": value for measure, value in scores.items()})
        log_model(run, bundle)
        if recipe.register_as:
            registered = RegisteredModel(recipe.register_as)
            progress(f"Registered as {registered.uri(registered.add_version(run, bundle))}")
    return Trained(bundle, data)


def run_name(recipe: Recipe, data: TrainingData) -> str:
    """Ray resumes whatever has this name, so it changes with anything that is learned from."""
    identity = json.dumps([recipe.identity(), data.digest], sort_keys=True)
    return f"{recipe.name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


def claim_folder(folder: str, recipe: Recipe) -> str:
    """Gives the file that it writes. Ray would report an unusable folder or bucket late."""
    settings = f"{folder}/settings.json"
    if any(file.address != settings for file in store_of(folder).walk(folder)):
        check_settings(settings, recipe, folder, "give another name=NAME, or delete that folder")
    store_settings(settings, recipe)
    return settings


@contextmanager
def _relayed(progress: Callable[[str], None], run: Run) -> Iterator[ray.util.queue.Queue]:
    """A queue on which the leading worker sends progress lines and its history of metrics."""
    # On the driver's node, it outlives any worker's.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    messages = ray.util.queue.Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})

    def relay() -> None:
        while (message := messages.get()) is not None:
            if isinstance(message, str):
                progress(message)
                continue
            try:
                run.log_history(message)
            except RaysrlError as error:
                # Training matters more than its chart, and the next epoch makes up for this one.
                progress(f"This epoch's metrics are not logged yet: {error}")

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield messages
    finally:
        messages.put(None)
        thread.join()
