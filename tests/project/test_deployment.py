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
from tests.support.commands import cli, run, start
from tests.support.environment import ROOT, need
from tests.support.servers import (
    MlflowServer,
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
    assert "15 passed, 0 failed" in terraform("test")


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
def test_all_the_cpus_that_jobs_may_ask_for_launch_and_no_gpu_machine(deployed, moto, tmp_path):
    from ray.autoscaler.v2.instance_manager.config import AutoscalingConfig
    from ray.autoscaler.v2.scheduler import ResourceDemandScheduler, SchedulingRequest
    from ray.core.generated import autoscaler_pb2 as messages

    env, _ = boot(script_of(machines(moto, "head")[0]), tmp_path)
    config = AutoscalingConfig(yaml.safe_load(deployed["ray_cluster_config"]), True)
    one_core = messages.ResourceRequest(resources_bundle={"CPU": 1})
    cores = {"request": one_core, "count": int(env["RAYSRL_AUTOSCALE_CPUS"])}
    request = SchedulingRequest(
        disable_launch_config_check=True,
        node_type_configs=config.get_node_type_configs(),
        max_num_nodes=config.get_max_num_nodes(),
        cluster_resource_constraints=[
            messages.ClusterResourceConstraint(resource_requests=[cores])
        ],
    )
    launches = ResourceDemandScheduler().schedule(request).to_launch
    assert [(each.instance_type, each.count) for each in launches] == [("cpu", 8)]


@pytest.mark.slow
def test_the_next_steps_that_need_no_aws_run(deployed, s3, corpus, tmp_path_factory):
    lines = [line for line in deployed["next_steps"].splitlines() if line and line[0] != "#"]
    *steps, promotion = (line for line in lines if not re.search(r"\b(aws|docker) ", line))
    small = "model.encoder=tiny-random max_steps=2 prune=0 train=toy:train dev=toy:dev"
    with MlflowServer(tmp_path_factory.mktemp("mlflow"), f"{s3}/mlflow") as mlflow:
        site = {"MLFLOW_TRACKING_URI": mlflow.url, "PWD": str(ROOT)}
        site["RAYSRL_TRAIN_OVERRIDES"] = f"storage={s3}/runs {small}"
        folder = tmp_path_factory.mktemp("head")
        with RayHead(folder, "--num-cpus=2", dashboard=True, **site) as head:
            # The servers stand at the tunnels' ends. So small a model is no champion.
            script = "\n".join([*steps, f"! {promotion}"])
            script = script.replace("http://localhost:5000", mlflow.url)
            script = script.replace("http://localhost:8265", head.url)
            printed = run("bash", "-ec", script, cwd=ROOT)
    assert "models:/raysrl/1 is now the champion" in printed
    assert "Registered as models:/raysrl/2" in printed
    assert "models:/raysrl/2 is refused" in printed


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
            "    print(found.can_grow, found.gpus, found.possible_gpus, ray.get(task.remote()))",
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
