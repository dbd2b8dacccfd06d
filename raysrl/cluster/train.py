"""Runs a recipe on Ray Train, and turns its best epoch into a bundle."""

import hashlib
import json
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
import ray.train
import ray.train.torch
import ray.util.queue
import torch
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysrl.cluster.connection import Capacity, connected
from raysrl.cluster.silver import read_on_ray
from raysrl.corpus.fetch import fetch_if_missing
from raysrl.corpus.store import home
from raysrl.errors import RaysrlError
from raysrl.inference.bundle import StoredBundle, check_replaceable
from raysrl.models.architectures import blank_network
from raysrl.registry.pyfunc import log_model
from raysrl.registry.tracking import Run, tracked_run
from raysrl.registry.versions import RegisteredModel
from raysrl.scoring.summary import headline, shown
from raysrl.storage.addresses import address_of, store_of
from raysrl.training.assistants import load_assistants
from raysrl.training.checkpoint import Checkpoint, History
from raysrl.training.data import load_data
from raysrl.training.finish import code_version, finished_bundle
from raysrl.training.loop import Training
from raysrl.training.recipe import Recipe, load_recipe
from raysrl.training.silver_stream import silver_summary
from raysrl.training.start import untrained_model

HISTORY = "history"
# Past these, a batch is split too finely to gain anything.
_MOST_CPU_WORKERS, _MOST_THREADS = 4, 8


def train_by_default(overrides: Sequence[str], progress: Callable[[str], None]) -> None:
    """`base` where there are GPUs, else `starter`."""
    with connected() as capacity:
        train(load_recipe("base" if capacity.possible_gpus else "starter", overrides), progress)


def train(recipe: Recipe, progress: Callable[[str], None]) -> None:
    """Train, or resume the same recipe on the same data, and store and register the bundle."""
    storage = address_of(recipe.storage)
    output = address_of(recipe.output) if recipe.output else None
    if output:
        check_replaceable(output)
    fetch_if_missing(recipe.sources(), progress)
    data, lexicon = load_data(recipe)
    # Ray resumes whatever has this name, so the name changes with anything that is learned from.
    identity = json.dumps([recipe.identity(), data.digest], sort_keys=True)
    name = f"{recipe.name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
    progress(f"Building the model for run {name}")
    spec, network = untrained_model(recipe, data, lexicon, home() / "cache")
    assistants = load_assistants(recipe, spec.abilities)

    parameters = recipe.model_dump() | {"data_digest": data.digest, "code_version": code_version()}
    if data.silver:
        parameters["made_from"] = dict(enumerate(data.silver.records, 1))
    with tracked_run("raysrl-training", name, parameters) as run:
        with connected() as capacity, _relayed(progress, run) as messages:
            inputs = ray.put((recipe, spec, network.state_dict(), data))
            scaling, threads = _scaling(recipe, capacity)
            work = {"inputs": inputs, "messages": messages, "threads": threads}
            checkpoint = fit(recipe, storage, name, work, scaling)

        if data.silver:
            progress(silver_summary(checkpoint.history[-1]))
        progress("Exporting the best epoch, and scoring the result")
        output = output or f"{storage}/{name}/bundle"
        finished_bundle(recipe, spec, data, checkpoint, assistants).save(output)
        bundle = StoredBundle.at(output).load()
        scores = headline(bundle.provenance["dev_scores"])
        progress(f"On {recipe.dev}: " + ", ".join(f"{k} {shown(k, v)}" for k, v in scores.items()))
        progress(f"Bundle: {output}")
        run.log_history(checkpoint.history)
        run.log_metrics({f"bundle_{measure}": value for measure, value in scores.items()})
        log_model(run, bundle)
        if recipe.register_as:
            model = RegisteredModel(recipe.register_as)
            progress(f"Registered as {model.uri(model.add_version(run, bundle))}")


@contextmanager
def _relayed(progress: Callable[[str], None], run: Run) -> Iterator[Any]:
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


def fit(
    recipe: Recipe,
    storage: str,
    name: str,
    work: dict[str, Any],
    scaling: Any,
    callbacks: Sequence[Any] = (),
) -> Checkpoint:
    """`work` has the workers' `inputs` and `threads`, and any queue for their `messages`."""
    # Ray would report an unusable folder or bucket late, and with a traceback.
    store_of(storage).write(f"{storage}/{name}/recipe.json", recipe.model_dump_json().encode())
    trainer = ray.train.torch.TorchTrainer(
        _work,
        train_loop_config=work,
        scaling_config=scaling,
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=storage,
            failure_config=ray.train.FailureConfig(max_failures=recipe.retries),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            callbacks=list(callbacks),
        ),
    )
    try:
        result = trainer.fit()
    except ray.train.TrainingFailedError as error:
        cause = str(error).strip().splitlines()[-1]
        raise RaysrlError(f"run {name} failed: {cause}. The same command resumes it.") from None
    with result.checkpoint.as_directory() as folder:
        return Checkpoint.load(Path(folder))


def _scaling(recipe: Recipe, capacity: Capacity) -> tuple[Any, int]:
    """Ray's scaling settings, and the threads of each worker."""
    gpus = capacity.possible_gpus
    if gpus if recipe.gpus_per_worker is None else recipe.gpus_per_worker:
        workers = recipe.workers or capacity.gpus or 1
        if workers > gpus:
            raise RaysrlError(f"workers: {workers} with a GPU each, but Ray finds {gpus} GPUs")
        return ray.train.ScalingConfig(num_workers=workers, use_gpu=True), 1
    workers = recipe.workers or max(1, min(int(capacity.cpus), _MOST_CPU_WORKERS))
    threads = int(min(capacity.cpus / workers, capacity.most_cpus_on_a_node, _MOST_THREADS))
    # More workers than cores share them: a core each would wait for ever, unless the cluster grows.
    cores = threads or int(capacity.can_grow)
    scaling = ray.train.ScalingConfig(num_workers=workers, resources_per_worker={"CPU": cores})
    return scaling, threads or 1


def _work(config: dict[str, Any]) -> None:
    recipe, spec, weights, data = ray.get(config["inputs"])
    torch.set_num_threads(config["threads"])
    leads = ray.train.get_context().get_world_rank() == 0
    network = blank_network(spec)
    network.load_state_dict(weights)

    def tell(message: str | History) -> None:
        if leads and "messages" in config:
            config["messages"].put(message)

    device = ray.train.torch.get_device()
    training = Training(recipe, spec, network, data, device, tell, read_on_ray)
    resume = None
    if stored := ray.train.get_checkpoint():
        with stored.as_directory() as folder:
            resume = Checkpoint.load(Path(folder))
    for checkpoint in training.epochs(resume):
        with tempfile.TemporaryDirectory() as folder:
            if leads:
                checkpoint.save(Path(folder))
            tell(checkpoint.history)
            ray.train.report(
                {**checkpoint.history[-1], HISTORY: json.dumps(checkpoint.history)},
                checkpoint=ray.train.Checkpoint.from_directory(folder) if leads else None,
            )
