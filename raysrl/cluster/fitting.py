"""The training loop on Ray Train's workers, with checkpoints stored while they go on."""

import json
import os
import tempfile
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import ray
import ray.train
import ray.train.torch
import ray.util.queue
import torch

from raysrl.cluster.connection import gave_up_waiting, patience_seconds
from raysrl.cluster.placement import Placement
from raysrl.cluster.silver import read_on_ray
from raysrl.core.environment import sleeping_threads
from raysrl.core.errors import RaysrlError
from raysrl.models.architectures import blank_network
from raysrl.models.contract import Spec
from raysrl.training.checkpoint import Checkpoint, History
from raysrl.training.data import TrainingData
from raysrl.training.loop import Training
from raysrl.training.recipe import Recipe

HISTORY = "history"


class ChartPoint(NamedTuple):
    """The leading worker's metrics after a step of training."""

    step: int
    metrics: dict[str, float]


def fit(
    recipe: Recipe,
    model: tuple[Spec, torch.nn.Module],
    data: TrainingData,
    folder: str,
    placement: Placement,
    *,
    messages: ray.util.queue.Queue | None = None,
    callbacks: Sequence[ray.train.UserCallback] = (),
) -> Checkpoint:
    """Train, or resume what `folder` holds. `messages` gets progress lines and metrics."""
    (storage, _, name), (spec, network) = folder.rpartition("/"), model
    inputs = ray.put((recipe, spec, network.state_dict(), data))
    # Ray would wait for ever for a machine in place of one that is lost.
    os.environ["RAY_TRAIN_WORKER_GROUP_START_TIMEOUT_S"] = str(patience_seconds())
    trainer = ray.train.torch.TorchTrainer(
        _work,
        train_loop_config={"inputs": inputs, "messages": messages, "threads": placement.threads},
        scaling_config=placement.scaling(),
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=storage,
            failure_config=ray.train.FailureConfig(recipe.retries, controller_failure_limit=0),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            callbacks=list(callbacks),
            worker_runtime_env={"env_vars": sleeping_threads()},
        ),
    )
    try:
        result = trainer.fit()
    except ray.train.TrainingFailedError as error:
        if "startup timed out" in str(error):
            raise gave_up_waiting(str(placement)) from None
        cause = str(error).strip().splitlines()[-1]
        raise RaysrlError(f"run {name} failed: {cause}. The same command resumes it.") from None
    with result.checkpoint.as_directory() as stored:
        return Checkpoint.load(Path(stored))


def _work(config: dict[str, Any]) -> None:
    recipe, spec, weights, data = ray.get(config["inputs"])
    torch.set_num_threads(config["threads"])
    leads = ray.train.get_context().get_world_rank() == 0
    network = blank_network(spec)
    network.load_state_dict(weights)

    def tell(message: str | History | ChartPoint) -> None:
        if leads and config["messages"] is not None:
            config["messages"].put(message)

    def chart(step: int, loss: float) -> None:
        tell(ChartPoint(step, {"step_loss": loss, **_machine_metrics(device)}))

    device = ray.train.torch.get_device()
    training = Training(recipe, spec, network, data, device, tell, read_on_ray, chart)
    resume = None
    if stored := ray.train.get_checkpoint():
        with stored.as_directory() as folder:
            resume = Checkpoint.load(Path(folder))
    # One checkpoint is stored at a time, so that slow storage cannot fill the memory with them.
    storing = threading.Lock()
    for checkpoint in training.epochs(resume):
        tell(checkpoint.history)
        saving: dict[str, Any] = {}
        if leads and checkpoint.due:
            storing.acquire()
            saving["checkpoint"] = ray.train.Checkpoint.from_directory(tempfile.mkdtemp())
            saving["checkpoint_upload_fn"] = partial(_store, checkpoint.snapshot(), storing)
        ray.train.report(
            {HISTORY: json.dumps(checkpoint.history)},
            checkpoint_upload_mode=ray.train.CheckpointUploadMode.ASYNC,
            **saving,
        )


def _store(
    snapshot: Checkpoint, storing: threading.Lock, local: ray.train.Checkpoint, name: str
) -> ray.train.Checkpoint:
    """Store a checkpoint. Ray calls this on a thread of its own, and again if the network fails."""
    snapshot.save(Path(local.path))
    stored = ray.train.get_context().get_storage().persist_current_checkpoint(local, name)
    # After a last failure the lock stays held, and Ray ends the worker.
    storing.release()
    return stored


def _machine_metrics(device: torch.device) -> dict[str, float]:
    """This machine's load, under MLflow's names. On a cluster, the driver's machine is another."""
    metrics = {
        "cpu_utilization_percentage": psutil.cpu_percent(),
        "system_memory_usage_percentage": psutil.virtual_memory().percent,
    }
    if device.type == "cuda":
        metrics["gpu_memory_usage_megabytes"] = torch.cuda.memory_reserved(device) / 1e6
    return {f"system/worker/{name}": value for name, value in metrics.items()}
