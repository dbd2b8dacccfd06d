"""Waits for the machines that a job needs, and gives up when none comes."""

import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import ray
from ray.autoscaler.v2.sdk import get_cluster_status
from ray.util.placement_group import placement_group, remove_placement_group

from raysrl.environment import whole_number_setting
from raysrl.errors import TryAgainError

_SETTING = "RAYSRL_MACHINE_WAIT_SECONDS"
# A GPU machine that boots and pulls its image takes about half of this.
_DEFAULT_SECONDS = 1200


def wait_for_machines(needs: Sequence[Mapping[str, float]], say: Callable[[str], None]) -> None:
    """Returns once the live nodes have all of `needs`, each of which is one worker's resources.

    Resources that other jobs are using count, since those jobs will end.
    """
    total: Counter[str] = Counter()
    for need in needs:
        total.update(need)

    def have_come() -> bool:
        live = ray.cluster_resources()
        return all(live.get(name, 0) >= amount for name, amount in total.items())

    seconds = whole_number_setting(_SETTING, _DEFAULT_SECONDS)
    if have_come():
        return
    wanted = " and ".join(f"{amount:g} {name}" for name, amount in total.items() if amount)
    say(f"Waiting for machines with {wanted}")
    deadline, failures = time.monotonic() + seconds, set()
    # The autoscaler launches machines for a placement group that is pending.
    request = placement_group([dict(need) for need in needs if any(need.values())])
    try:
        while not have_come():
            for failure in sorted(_launch_failures() - failures):
                failures.add(failure)
                say(failure)
            if time.monotonic() >= deadline:
                cause = "; ".join(sorted(failures)) or "see `ray status` and the autoscaler's log"
                raise TryAgainError(
                    f"no machines with {wanted} joined the cluster in {seconds:,} s ({_SETTING}): "
                    f"{cause}"
                )
            time.sleep(1)
    finally:
        remove_placement_group(request)


def _launch_failures() -> set[str]:
    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    # The cause follows the id of the request, which differs at each attempt.
    return {
        f"The autoscaler cannot launch a {each.ray_node_type_name} worker: "
        + (each.details or "").split("): ", 1)[-1]
        for each in status.failed_launches
    }
