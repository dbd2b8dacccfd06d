"""The Terraform with the real provider, and what it renders run on real parts."""

import base64
import json
import os
import re
import shlex
import shutil

import boto3
import pytest

import raysrl
from tests.support.commands import cli, run, start
from tests.support.environment import ROOT, need
from tests.support.servers import RayHead, RayNode, Server, answers, free_port, kill_tree, wait_for
from tests.support.silver import jsonl, put, rows

MOTO_PROVIDER = """
provider "aws" {
  s3_use_path_style           = true
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
}
"""


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    port = free_port()
    url, command = f"http://127.0.0.1:{port}", ["moto_server", "-H", "127.0.0.1", "-p", port]
    with Server(tmp_path_factory.mktemp("moto"), command, answers(url)):
        yield url


@pytest.fixture(scope="module")
def terraform(tmp_path_factory, moto):
    """Runs Terraform in a copy of the configuration, with moto in place of AWS."""
    plugins = os.environ.get("RAYSRL_TEST_TERRAFORM_PLUGINS")
    need(plugins and shutil.which("terraform"), "needs Terraform and a mirror of its AWS provider")
    folder = tmp_path_factory.mktemp("terraform") / "root"
    left_out = shutil.ignore_patterns(".terraform*", "*.tfstate*", "terraform.tfvars")
    shutil.copytree(ROOT / "infra/terraform", folder, ignore=left_out)
    (folder / "moto_override.tf").write_text(MOTO_PROVIDER)
    settings = folder.parent / "settings.tfrc"
    settings.write_text(
        "disable_checkpoint = true\n"
        f'provider_installation {{\n filesystem_mirror {{ path = "{plugins}" }}\n}}\n'
    )
    env = {"TF_CLI_CONFIG_FILE": settings, "AWS_ENDPOINT_URL": moto, "TF_CLI_ARGS": "-no-color"}
    # A request that ignored the endpoint would end at a closed port here.
    env |= {"HTTPS_PROXY": f"http://127.0.0.1:{free_port()}"}

    def call(*arguments):
        return run("terraform", *arguments, cwd=folder, **env)

    call("init", "-backend=false")
    return call


VARIABLES = ["-var-file=example.tfvars", "-var=bucket=tests"]


@pytest.fixture(scope="module")
def deployed(terraform):
    """The outputs, once applied to moto."""
    terraform("apply", "-auto-approve", *VARIABLES)
    return {name: each["value"] for name, each in json.loads(terraform("output", "-json")).items()}


def test_it_is_formatted_valid_and_secure(terraform):
    terraform("fmt", "-check", "-recursive", "-diff")
    assert "The configuration is valid." in terraform("validate")
    assert "6 passed, 0 failed" in terraform("test")


@pytest.mark.slow
def test_once_applied_it_plans_clean_and_admits_no_address(terraform, deployed, moto):
    assert "No changes." in terraform("plan", "-detailed-exitcode", *VARIABLES)
    groups = boto3.client("ec2", endpoint_url=moto).describe_security_groups()["SecurityGroups"]
    rules = [rule for group in groups for rule in group["IpPermissions"]]
    assert len(rules) >= 4
    assert not any(rule["IpRanges"] or rule["Ipv6Ranges"] for rule in rules)


@pytest.mark.slow
def test_the_cluster_configuration_fits_rays_schema(deployed):
    import yaml
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load(deployed["ray_cluster_config"]))
    validate_config(config)
    assert config["available_node_types"]["gpu"]["resources"] == {"CPU": 4, "GPU": 1}


@pytest.mark.slow
def test_the_nightly_command_labels(deployed, s3_server, registry, toy_model, tmp_path):
    put("s3://tests/input/a.jsonl", jsonl("a", 10))
    cli("register", toy_model)
    cli("promote", "latest")
    registry.create_experiment("raysrl-labelling", str(tmp_path / "artifacts"))
    with RayHead(tmp_path, "--num-cpus=2", dashboard=True, PWD=str(ROOT)) as head:
        command = [
            re.sub("^--address=.*", f"--address={head.url}", x) for x in deployed["nightly_command"]
        ]
        # The alarm for a missed run looks for these words.
        assert "' succeeded" in run(*command)
    assert [row[3] for row in rows("s3://tests/silver")] == [raysrl.load(toy_model).digest] * 20


def boot(script, folder):
    """Runs a boot script among stand-ins, and gives its container's variables and command."""
    stand_ins = {
        "cloud-init": "echo i-this",
        "aws": "echo token",
        "docker": 'if [ "$1" = run ]; then printf "%s\\n" "$@" >container; else cat >/dev/null; fi',
        **dict.fromkeys(["systemctl", "shutdown", "dnf"], "true"),
    }
    for name, body in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    script = script.replace("/etc/", f"{folder}/")
    run("bash", "-c", script, cwd=folder, PATH=f"{folder}:{os.environ['PATH']}")
    words = (folder / "container").read_text().splitlines()
    variables = [words[i + 1] for i, word in enumerate(words) if word == "--env"]
    return dict(each.split("=", 1) for each in variables if "=" in each), words[
        words.index("ray") :
    ]


@pytest.mark.slow
def test_the_head_boots_and_launches_a_gpu_worker_that_joins_it(deployed, moto, tmp_path_factory):
    ec2 = boto3.resource("ec2", endpoint_url=moto)

    def machines(kind):
        return list(
            ec2.instances.filter(Filters=[{"Name": "tag:ray-user-node-type", "Values": [kind]}])
        )

    def container_of(machine, folder):
        script = machine.describe_attribute(Attribute="userData")["UserData"]["Value"]
        env, command = boot(base64.b64decode(script).decode(), folder)
        del env["MLFLOW_TRACKING_URI"]
        env |= {"RAY_CLOUD_INSTANCE_ID": machine.id, "AWS_ENDPOINT_URL": moto}
        return env, [
            word for word in command[2:] if not re.match("--(port|dash|addr|head|block)", word)
        ]

    folder = tmp_path_factory.mktemp("head")
    env, options = container_of(machines("head")[0], folder)
    with RayHead(folder, *options, **env) as head:
        assert machines("gpu") == []
        job = start(
            *("python", "-c"),
            "import ray; from raysrl.cluster.connection import connected\n"
            "with connected() as found:\n"
            "    task = ray.remote(num_gpus=1)(lambda: 'ran')\n"
            "    print(found.can_grow, found.gpus, found.possible_gpus, ray.get(task.remote()))",
            RAY_ADDRESS=head.address,
            **env,  # A submitted job has the head's variables.
        )
        try:
            (worker,) = wait_for(lambda: machines("gpu"), "the autoscaler to launch a worker")
            folder = tmp_path_factory.mktemp("worker")
            env, options = container_of(worker, folder)
            with RayNode(folder, head, *options, **env):
                assert "True 0 4 ran" in job.communicate(timeout=120)[0]
        finally:
            if job.poll() is None:
                kill_tree(job.pid)


def build_image(folder):
    """Follows the Dockerfile, with a folder in place of the image's /opt."""
    work = folder / "raysrl"
    work.mkdir()
    env = {"TORCH": "cpu", "PATH": os.environ["PATH"]}
    for line in (ROOT / "infra/Dockerfile").read_text().replace("/opt/", f"{folder}/").splitlines():
        verb, _, rest = line.partition(" ")
        if verb == "COPY":
            *sources, target = shlex.split(rest)
            for source in sources:
                assert f"!{source}\n" in (ROOT / ".dockerignore").read_text()
                copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                copy(ROOT / source, work / target)
        elif verb == "RUN":
            run("sh", "-c", rest, cwd=work, **env)
    return work


@pytest.mark.slow
def test_the_dockerfiles_steps_run_in_a_clean_environment(tmp_path):
    work = build_image(tmp_path)
    env = {"PATH": f"{tmp_path}/venv/bin:/usr/bin:/bin"}
    assert "INPUT..." in run("jobs/label_corpus.py", "--help", cwd=work, **env)
    assert "sing.01" in run("raysrl", "parse", "The choir sang.", **env)
    run("python", "-c", "import psycopg2, raysrl.cluster.train", **env)
