"""Runs a recipe on Ray Train, and turns its best epoch into a bundle."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import ray
import ray.util.queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from raysrl.annotations.corpus.fetch import fetch_if_missing
from raysrl.annotations.metrics.summary import headline, shown
from raysrl.cluster.connection import connected
from raysrl.cluster.fitting import ChartPoint, fit
from raysrl.cluster.placement import capacity_for, check_machines, placement_of, uses_gpus
from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import address_of, store_of
from raysrl.inference.bundle import MANIFEST, PROVENANCE, Bundle, StoredBundle, check_replaceable
from raysrl.registry.lineage import TRAINING, training_runs_of
from raysrl.registry.locating import locate_model
from raysrl.registry.origin import is_temporary
from raysrl.registry.tracking import Run, tracked_run, tracking_uri
from raysrl.registry.training_run import log_trained_model, log_training_data
from raysrl.registry.versions import RegisteredModel
from raysrl.training.assistants import load_assistants
from raysrl.training.comparison import errors_page, report
from raysrl.training.data import TrainingData, load_data
from raysrl.training.finish import code_version, finished_bundle, run_name
from raysrl.training.recipe import Recipe, load_recipe
from raysrl.training.seen import run_checksums
from raysrl.training.silver_stream import silver_summary
from raysrl.training.start import built_on_every_core
from raysrl.training.stored_settings import check_settings, store_settings

_REQUEST_TAG, _TABLE = "raysrl.request", "before_and_after.txt"

Progress = Callable[[str], None]


class Trained(NamedTuple):
    """What `raysrl train --json` prints. `model` and `version` are None if it is not registered."""

    name: str
    run_id: str
    bundle: str
    digest: str
    model: str | None
    version: int | None
    dev: str
    scores: dict[str, float]


def train_by_default(overrides: Sequence[str], progress: Progress) -> Trained:
    """Train `base` where GPUs will be used, else `starter`."""
    with connected() as capacity:
        base = load_recipe("base", overrides)
        recipe = base if uses_gpus(base, capacity) else load_recipe("starter", overrides)
        return train(recipe, progress)


def train(recipe: Recipe, progress: Progress) -> Trained:
    """Train or resume, and store and register the bundle. A repeat gives the first's result."""
    tracking_uri()  # Refuses a database that would be deleted with the job.
    if recipe.output:
        _check_output(address_of(recipe.output))
    fetch_if_missing(recipe.sources(), progress)
    data, lexicon = load_data(recipe, locate=locate_model)
    name = run_name(recipe, data)
    folder = f"{address_of(recipe.storage)}/{name}"
    output = address_of(recipe.output) if recipe.output else f"{folder}/bundle"
    if recipe.output:
        _check_same_run(output, name)
    probe = claim_folder(folder, recipe)
    if run := _finished_run(output, _request(recipe, data)):
        progress(f"Run {name} has finished before")
        return _conclude(recipe, data, run, output, StoredBundle.at(output).load(), progress)

    parameters = recipe.model_dump() | {"data_digest": data.digest, "code_version": code_version()}
    if data.silver:
        parameters["made_from"] = dict(enumerate(data.silver.records, 1))
    with ExitStack() as tracking:
        with connected():
            placement = placement_of(recipe, capacity_for(recipe, progress))
            check_machines(placement, probe, progress)
            progress(f"Building the model for run {name}, on {placement}")
            spec, _ = model = built_on_every_core(recipe, data, lexicon)
            assistants = load_assistants(recipe, spec.abilities)
            run = tracking.enter_context(tracked_run(TRAINING, name, parameters))
            tracking.enter_context(run.system_metrics())
            log_training_data(run, recipe, data)
            with _relayed(progress, run) as messages:
                checkpoint = fit(recipe, model, data, folder, placement, messages=messages)

        if data.silver:
            progress(silver_summary(checkpoint.history[-1]))
        progress("Exporting the best epoch, and scoring the result")
        finished = finished_bundle(recipe, spec, data, checkpoint, assistants)
        if recipe.output:
            _check_same_run(output, name)
        finished.save(output)
        bundle = StoredBundle.at(output).load()
        run.log_history(checkpoint.history)
        scores = headline(bundle.provenance["dev_scores"])
        run.log_metrics({f"bundle_{measure}": value for measure, value in scores.items()})
        seen = run_checksums(recipe, data, checkpoint.history)
        seen = log_trained_model(run, bundle, seen, data.start)
        run.log_text(errors_page(bundle, data, lexicon), "errors.html")
        if data.start and data.general:
            run.log_text("\n".join(report(data.start, bundle, data, seen)), _TABLE)
        run.set_tag(_REQUEST_TAG, _request(recipe, data))
        return _conclude(recipe, data, run, output, bundle, progress)


def _conclude(
    recipe: Recipe, data: TrainingData, run: Run, output: str, bundle: Bundle, progress: Progress
) -> Trained:
    """Register the bundle, unless it is a version already, and print how it scores."""
    scores = headline(bundle.provenance["dev_scores"])
    listed = ", ".join(f"{measure} {shown(measure, score)}" for measure, score in scores.items())
    progress(f"On {data.dev_name}: {listed}")
    progress(f"Bundle: {output}")
    uri = version = None
    if recipe.register_as:
        model = RegisteredModel(recipe.register_as)
        version = max(model.versions_of(bundle.digest), default=0) or model.add_version(run, bundle)
        progress(f"Registered as {(uri := model.uri(version))}")
    if table := run.read(_TABLE):
        progress(f"\n{table.decode()}")
    name = run_name(recipe, data)
    return Trained(name, run.id, output, bundle.digest, uri, version, data.dev_name, scores)


def _check_output(output: str) -> None:
    if is_temporary(Path(output)):
        raise RaysrlError(
            f"output: {output} is in the job's uploaded folder, which Ray deletes; "
            "give an absolute path, or s3://"
        )
    check_replaceable(output)


def _check_same_run(output: str, name: str) -> None:
    """Refuse to replace another run's bundle. One that was only half written has no manifest."""
    store = store_of(output)
    if not store.find(f"{output}/{MANIFEST}"):
        return
    maker = None
    with suppress(ValueError, AttributeError):
        stored = store.read(f"{output}/{PROVENANCE}")
        maker = stored and json.loads(stored[0]).get("run")
    if maker != name:
        raise RaysrlError(
            f"output: {output} holds a bundle from another run{f', {maker}' * bool(maker)}; "
            "give a new folder, or delete that one"
        )


def _request(recipe: Recipe, data: TrainingData) -> str:
    """A digest of all that decides the bundle and its table, but not of where it is trained."""
    assistants = [recipe.predicate_model, recipe.sense_model]
    digests = [name and locate_model(name).manifest["digest"] for name in assistants]
    asked = [recipe.learning_settings(), recipe.compare_on, digests, data.digest, code_version()]
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()


def _finished_run(output: str, request: str) -> Run | None:
    """The run that answered this request with the bundle at `output`, if that is still whole."""
    try:
        digest = StoredBundle.at(output).load().digest
    except RaysrlError:
        return None
    for run in training_runs_of(digest):
        if run.data.tags.get(_REQUEST_TAG) == request:
            return Run(run.info.run_id, run.info.artifact_uri)
    return None


def claim_folder(folder: str, recipe: Recipe) -> str:
    """Write the run's settings, and give that file. Ray would find unusable storage late."""
    settings = f"{folder}/settings.json"
    if any(file.address != settings for file in store_of(folder).walk(folder)):
        check_settings(settings, recipe, folder, "give another name=NAME, or delete that folder")
    store_settings(settings, recipe)
    return settings


@contextmanager
def _relayed(progress: Progress, run: Run) -> Iterator[ray.util.queue.Queue]:
    """A queue on which the leading worker sends progress lines and metrics."""
    # It is on the driver's node, so that it survives the loss of a worker's.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    messages = ray.util.queue.Queue(actor_options={"num_cpus": 0, "scheduling_strategy": here})

    def relay() -> None:
        while (message := messages.get()) is not None:
            if isinstance(message, str):
                progress(message)
                continue
            try:
                if isinstance(message, ChartPoint):
                    run.log_metrics(message.metrics, message.step)
                else:
                    run.log_history(message)
            except RaysrlError as error:
                # Training matters more than its chart, and the history is logged again at the end.
                progress(f"Some metrics are not logged: {error}")

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    try:
        yield messages
    finally:
        messages.put(None)
        thread.join()
