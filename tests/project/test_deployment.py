"""The Terraform with the real provider, and what it renders run on real parts."""

import base64
import json
import os
import re
import shlex
import shutil

import boto3
import pytest
import yaml

import raysrl
from raysrl.cluster.connection import CPU_MACHINES, Capacity
from raysrl.cluster.layout import on_cpus, pool_size
from raysrl.cluster.placement import placement_of
from raysrl.training.recipe import load_recipe
from tests.support.commands import cli, run, start, submit
from tests.support.environment import ROOT, need
from tests.support.servers import (
    RayHead,
    RayNode,
    Server,
    answers,
    free_port,
    kill_tree,
    wait_for,
)
from tests.support.silver import jsonl, put, rows

pytestmark = pytest.mark.integration
LOG_AGENT = "amazon-cloudwatch-agent-ctl"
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
# moto has no EC2 quotas to read.
VARIABLES += ["-var=vcpu_quotas={standard=256,g=64}"]


@pytest.fixture(scope="module")
def deployed(terraform):
    """The outputs, once applied to moto."""
    terraform("apply", "-auto-approve", *VARIABLES)
    return {name: each["value"] for name, each in json.loads(terraform("output", "-json")).items()}


def test_it_is_formatted_valid_and_secure(terraform):
    terraform("fmt", "-check", "-recursive", "-diff")
    assert "The configuration is valid." in terraform("validate")
    assert "16 passed, 0 failed" in terraform("test")


@pytest.mark.slow
def test_once_applied_it_plans_clean_and_admits_no_address(terraform, deployed, moto):
    assert "No changes." in terraform("plan", "-detailed-exitcode", *VARIABLES)
    groups = boto3.client("ec2", endpoint_url=moto).describe_security_groups()["SecurityGroups"]
    rules = [rule for group in groups for rule in group["IpPermissions"]]
    assert len(rules) >= 4
    assert not any(rule["IpRanges"] or rule["Ipv6Ranges"] for rule in rules)


@pytest.mark.slow
def test_the_cluster_configuration_fits_rays_schema(deployed):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(yaml.safe_load(deployed["ray_cluster_config"]))
    validate_config(config)
    assert config["available_node_types"]["gpu"]["resources"] == {"CPU": 4, "GPU": 1}


@pytest.mark.slow
def test_the_next_steps_that_need_no_aws_run(
    deployed, s3, corpus, tracked, ray_head, mlflow_server
):
    lines = [line for line in deployed["next_steps"].splitlines() if line and line[0] != "#"]
    *steps, promotion = (line for line in lines if not re.search(r"\b(aws|docker) ", line))
    small = "model.encoder=tiny-random max_steps=2 prune=0 train=toy:train dev=toy:dev"
    site = {
        name: os.environ[name]
        for name in ("MLFLOW_TRACKING_URI", "AWS_ENDPOINT_URL", "RAYSRL_HOME")
    }
    site["RAYSRL_TRAIN_OVERRIDES"] = f"storage={s3}/runs {small}"
    # The servers stand at the tunnels' ends. So small a model is no champion.
    script = "\n".join([*steps, f"! {promotion}"])
    script = script.replace("http://localhost:5000", mlflow_server.url)
    script = script.replace("http://localhost:8265", ray_head.url)
    # The head is shared, so each job brings the variables that a deployed head would have.
    variables = shlex.quote(json.dumps({"env_vars": site}))
    script = script.replace("job submit", f"job submit --runtime-env-json={variables}")
    printed = run("bash", "-ec", script, cwd=ROOT)
    assert "models:/raysrl/1 is now the champion" in printed
    assert "Registered as models:/raysrl/2" in printed
    assert "models:/raysrl/2 is refused" in printed


@pytest.mark.slow
def test_the_nightly_command_labels(deployed, s3_server, tracked, ray_head, toy_model):
    put("s3://tests/input/a.jsonl", jsonl("a", 10))
    cli("register", toy_model)
    cli("promote", "latest")
    *program, address = deployed["nightly_command"][:4]
    assert (program, address[:10]) == (["ray", "job", "submit"], "--address=")
    # The alarm for a missed run looks for these words.
    assert "' succeeded" in submit(ray_head, *deployed["nightly_command"][4:])
    assert [row[3] for row in rows("s3://tests/silver")] == [raysrl.load(toy_model).digest] * 20


def launched(deployed, bundles, selector=None):
    """The machines that Ray's own scheduler launches on a cold cluster, for waiting workers."""
    from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
    from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
    from ray.core.generated import autoscaler_pb2, common_pb2

    def request(bundle):
        avoided = [
            {
                "label_key": key,
                "operator": common_pb2.LABEL_OPERATOR_NOT_IN,
                "label_values": [value.removeprefix("!")],
            }
            for key, value in (selector or {}).items()
        ]
        wanted = {name: amount for name, amount in bundle.items() if amount}
        selectors = [{"label_constraints": avoided}] * bool(avoided)
        return autoscaler_pb2.ResourceRequest(resources_bundle=wanted, label_selectors=selectors)

    config = AutoscalingConfig(yaml.safe_load(deployed["ray_cluster_config"]), True)
    demand = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=config.get_node_type_configs(),
        max_num_nodes=config.get_max_num_nodes(),
        resource_requests=[
            autoscaler_pb2.ResourceRequestByCount(request=request(b), count=1) for b in bundles
        ],
    )
    launches = ResourceDemandScheduler().schedule(demand).to_launch
    return {launch.instance_type: launch.count for launch in launches}


@pytest.mark.slow
def test_each_job_launches_the_machines_that_the_runbook_describes(deployed, moto, tmp_path):
    env, _ = boot(script_of(machines(moto, "head")[0]), tmp_path)
    cpus, gpus = (int(env[f"RAYSRL_AUTOSCALE_{name}"]) for name in ("CPUS", "GPUS"))
    cold = Capacity(False, True, 0, 0, gpus, 0, (), cpus, True)

    def for_training(*settings):
        placement = placement_of(load_recipe("base", settings), cold)
        return launched(deployed, [placement.needs()] * placement.workers, placement.machines())

    assert for_training() == {"gpu": 1}
    assert for_training("workers=4") == {"gpu4": 1}
    assert for_training("gpus_per_worker=0") == {"cpu": 1}
    # Ray Data asks for one worker more than its pool has.
    first, most = pool_size(on_cpus(cold), cold, 1000)
    assert launched(deployed, [{"CPU": 1}] * first) == {"cpu": 8}
    assert launched(deployed, [{"CPU": 1}] * (most + 1)) == {"cpu": 8}
    assert launched(deployed, [{"CPU": 1}] * pool_size(on_cpus(cold), cold, 9)[0]) == {"cpu": 1}
    # Two jobs at once want more cores than the CPU machines have.
    assert "gpu" in str(launched(deployed, [{"CPU": 1}] * 2 * most))
    assert launched(deployed, [{"CPU": 1}] * 2 * most, CPU_MACHINES) == {"cpu": 8}


def machines(moto, kind):
    wanted = [{"Name": "tag:ray-user-node-type", "Values": [kind]}]
    return list(boto3.resource("ec2", endpoint_url=moto).instances.filter(Filters=wanted))


def script_of(machine):
    script = machine.describe_attribute(Attribute="userData")["UserData"]["Value"]
    return base64.b64decode(script).decode()


def run_among_stand_ins(script, folder, code=0, **changed):
    """Gives the names of the programs that a boot script called, in order."""
    stand_ins = {
        "cloud-init": "echo i-this",
        "aws": "echo token",
        "docker": 'case $1 in run) printf "%s\\n" "$@" >container;; login) cat >/dev/null;; esac',
        **dict.fromkeys(["systemctl", "shutdown", "dnf", "sleep", "nvidia-smi", LOG_AGENT], "true"),
    }
    for name, body in (stand_ins | changed).items():
        (folder / name).write_text(f"#!/bin/sh\necho {name} >>calls\n{body}\n")
        (folder / name).chmod(0o755)
    script = re.sub("/etc/|/var/lib/", f"{folder}/", script)
    run("bash", "-c", script, cwd=folder, code=code, PATH=f"{folder}:{os.environ['PATH']}")
    return (folder / "calls").read_text().split()


@pytest.mark.slow
@pytest.mark.parametrize("polls_before_the_driver", [3, 1000])
def test_a_gpu_worker_waits_for_its_driver_and_ships_its_logs(
    deployed, moto, tmp_path, polls_before_the_driver
):
    ec2 = boto3.client("ec2", endpoint_url=moto)
    (template,) = ec2.describe_launch_template_versions(LaunchTemplateName="raysrl-gpu")[
        "LaunchTemplateVersions"
    ]
    script = base64.b64decode(template["LaunchTemplateData"]["UserData"]).decode()
    driver = {"nvidia-smi": f"test $(grep -c nvidia-smi calls) -gt {polls_before_the_driver}"}
    has_driver = polls_before_the_driver == 3
    calls = run_among_stand_ins(script, tmp_path, code=int(not has_driver), **driver)
    assert calls.count("nvidia-smi") == (4 if has_driver else 60)
    assert (tmp_path / "container").exists() == has_driver
    assert calls.index(LOG_AGENT) < calls.index("docker")
    assert calls[-1] == "shutdown"
    assert json.loads((tmp_path / "log-agent.json").read_text())["logs"]


def boot(script, folder):
    """Runs a boot script among stand-ins, and gives its container's variables and command."""
    run_among_stand_ins(script, folder)
    words = (folder / "container").read_text().splitlines()
    variables = [words[i + 1] for i, word in enumerate(words) if word == "--env"]
    return dict(each.split("=", 1) for each in variables if "=" in each), words[
        words.index("ray") :
    ]


@pytest.mark.slow
def test_the_head_boots_and_launches_a_gpu_worker_that_joins_it(deployed, moto, tmp_path_factory):
    def container_of(machine, folder):
        env, command = boot(script_of(machine), folder)
        del env["MLFLOW_TRACKING_URI"]
        env |= {"RAY_CLOUD_INSTANCE_ID": machine.id, "AWS_ENDPOINT_URL": moto}
        return env, [
            word for word in command[2:] if not re.match("--(port|dash|addr|head|block)", word)
        ]

    folder = tmp_path_factory.mktemp("head")
    env, options = container_of(machines(moto, "head")[0], folder)
    with RayHead(folder, *options, **env) as head:
        assert machines(moto, "gpu") == []
        job = start(
            *("python", "-c"),
            "import ray; from raysrl.cluster.connection import connected\n"
            "with connected() as found:\n"
            "    task = ray.remote(num_gpus=1)(lambda: 'ran')\n"
            "    ran = ray.get(task.remote())\n"
            "    print(found.has_autoscaler, found.gpus, found.possible_gpus, ran)",
            RAY_ADDRESS=head.address,
            **env,  # A submitted job has the head's variables.
        )
        try:
            (worker,) = wait_for(lambda: machines(moto, "gpu"), "the autoscaler to launch a worker")
            folder = tmp_path_factory.mktemp("worker")
            env, options = container_of(worker, folder)
            with RayNode(folder, head, *options, **env):
                assert "True 0 5 ran" in job.communicate(timeout=120)[0]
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
    env = {"PATH": f"{tmp_path}/venv/bin:/usr/bin:/bin", "PYTHONPATH": ""}
    assert "INPUT..." in run("jobs/label_corpus.py", "--help", cwd=work, **env)
    assert "sing.01" in run("raysrl", "parse", "The choir sang.", **env)
    run("python", "-c", "import psycopg2, raysrl.cluster.train", **env)
    assert pinned_mlflow() in run("mlflow", "--version", **env)


def pinned_mlflow():
    (version,) = re.findall(r"mlflow==([\d.]+)", (ROOT / "infra/Dockerfile").read_text())
    return version
