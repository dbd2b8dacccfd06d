"""Runs a recipe on Ray Train, and turns its best epoch into a bundle."""

import hashlib
import json
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ray
import ray.train
import ray.train.torch
import ray.util.queue
import torch

from raysrl.cluster.connection import Capacity, connected
from raysrl.corpus.store import home
from raysrl.errors import RaysrlError
from raysrl.models.joint.build import blank_network, build_model
from raysrl.registry.tracking import Run, tracked_run
from raysrl.training.checkpoint import Checkpoint
from raysrl.training.data import load_data
from raysrl.training.loop import Training
from raysrl.training.recipe import Recipe

# Past these, a batch is split too finely to gain anything.
_MOST_CPU_WORKERS, _MOST_THREADS = 4, 8


def train(recipe: Recipe, progress: Callable[[str], None]) -> Path:
    """Train, or resume the same recipe on the same data. Returns the bundle's folder."""
    data, lexicon = load_data(recipe)
    # Ray resumes whatever has this name, so the name changes with anything that is learned from.
    identity = json.dumps([recipe.learning_settings(), data.digest], sort_keys=True)
    name = f"{recipe.name}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"
    progress(f"Building the model for run {name}")
    torch.manual_seed(recipe.seed)
    schema, network = build_model(recipe.model, lexicon, data.all_training(), home() / "cache")

    parameters = recipe.model_dump() | {"data_digest": data.digest}
    with tracked_run("raysrl-training", name, parameters) as run:
        with connected() as capacity:
            inputs = ray.put((recipe, schema, network.state_dict(), data))
            with _relayed(progress, run) as messages:
                checkpoint = _fit(recipe, name, inputs, messages, capacity)
        run.log_history(checkpoint.history)
    return Path()


@contextmanager
def _relayed(progress: Callable[[str], None], run: Run) -> Iterator[Any]:
    """A queue on which the leading worker sends progress lines and its history of metrics."""
    messages = ray.util.queue.Queue(actor_options={"num_cpus": 0})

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


def _fit(recipe: Recipe, name: str, inputs: Any, messages: Any, capacity: Capacity) -> Checkpoint:
    storage = recipe.storage if "://" in recipe.storage else str(Path(recipe.storage).absolute())
    scaling, threads = _scaling(recipe, capacity)
    trainer = ray.train.torch.TorchTrainer(
        _work,
        train_loop_config={"inputs": inputs, "messages": messages, "threads": threads},
        scaling_config=scaling,
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=storage,
            failure_config=ray.train.FailureConfig(max_failures=recipe.retries),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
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
    if capacity.gpus:
        return ray.train.ScalingConfig(num_workers=recipe.workers or capacity.gpus, use_gpu=True), 1
    workers = recipe.workers or max(1, min(int(capacity.cpus), _MOST_CPU_WORKERS))
    threads = int(min(capacity.cpus / workers, capacity.most_cpus_on_a_node, _MOST_THREADS))
    # More workers than cores share them. Asking for a core each would wait for ever.
    resources = {"CPU": threads}
    return ray.train.ScalingConfig(
        num_workers=workers, resources_per_worker=resources
    ), threads or 1


def _work(config: dict[str, Any]) -> None:
    recipe, schema, weights, data = ray.get(config["inputs"])
    torch.set_num_threads(config["threads"])
    leads = ray.train.get_context().get_world_rank() == 0
    network = blank_network(schema)
    network.load_state_dict(weights)

    def progress(line: str) -> None:
        if leads:
            config["messages"].put(line)

    training = Training(recipe, schema, network, data, ray.train.torch.get_device(), progress)
    resume = None
    if stored := ray.train.get_checkpoint():
        with stored.as_directory() as folder:
            resume = Checkpoint.load(Path(folder))
    for checkpoint in training.epochs(resume):
        with tempfile.TemporaryDirectory() as folder:
            if leads:
                checkpoint.save(Path(folder))
                config["messages"].put(checkpoint.history)
            ray.train.report(
                checkpoint.history[-1],
                checkpoint=ray.train.Checkpoint.from_directory(folder) if leads else None,
            )
