import ast

import raysrl
from tests.support.commands import run
from tests.support.environment import ROOT

LAYERS = """
errors environment gc_pause annotation columns objects arrow_types lexicon storage text readers
events formats pages corpus document scoring decoding kernels export models inference evaluation
silver labelling training adapting experiments sweeps registry cluster api compat cli
""".split()
ONLY_IMPORTER = {"ray": "cluster", "mlflow": "registry", "boto3": "storage", "spacy": "compat"}


def modules():
    for path in sorted((ROOT / "raysrl").rglob("*.py")):
        parts = path.relative_to(ROOT).with_suffix("").parts
        if not parts[1].startswith("__"):
            yield parts, ast.parse(path.read_text())


def imports_of(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


def without(blocked, code):
    return run("python", "-c", f"import sys; sys.modules.update(dict.fromkeys({blocked})); {code}")


def test_imports_run_one_way():
    for (_, layer, *rest), tree in modules():
        for package, *inner in imports_of(tree):
            assert ONLY_IMPORTER.get(package, layer) == layer, (layer, rest, package)
            if package == "raysrl" and inner:
                assert LAYERS.index(inner[0]) <= LAYERS.index(layer), (layer, rest, inner)


def test_the_core_imports_without_ray_or_mlflow():
    core = LAYERS[: LAYERS.index("registry")]
    names = [".".join(parts) for parts, _ in modules() if parts[1] in core]
    assert without(["ray", "mlflow"], f"import {', '.join(names)}; print('ok')").endswith("ok\n")


def test_parsing_on_a_cpu_needs_no_heavy_library(toy_model):
    blocked = ["torch", "transformers", "ray", "mlflow", "pyarrow", "boto3", "pandas"]
    arguments = ["parse", "The pilot pushed the gate.", "--model", str(toy_model)]
    assert "push.01" in without(blocked, f"from raysrl.cli.main import main; main({arguments})")


def test_the_public_names_stay():
    released = ["Argument", "Document", "Frame", "Labeler", "RaysrlError", "Sentence", "Token"]
    assert raysrl.__all__ == sorted([*released, "Event", "load"])
