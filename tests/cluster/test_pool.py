"""The named actor that the members of a user's own pool share."""

import ray

from raysrl.cluster.connection import connected
from raysrl.cluster.pool import pool_member
from tests.support.servers import wait_for


def test_an_answer_outlives_its_member_whose_cores_are_freed(on_ray):
    class Member:
        def answer(self, proposal):
            return pool_member().agreed("which model", lambda: proposal)

    with connected():
        for proposal in "first", "second":
            member = ray.remote(num_cpus=2)(Member).remote()
            assert ray.get(member.answer.remote(proposal), timeout=120) == "first"
            del member
            wait_for(lambda: ray.available_resources().get("CPU") == 2, "the member to end", 30)
