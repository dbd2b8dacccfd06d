import ast
import re
from graphlib import TopologicalSorter

import pytest

import raysrl
from raysrl.models.architectures import ARCHITECTURES
from tests.support.commands import run
from tests.support.environment import ROOT

# The order of the table in the manual, which the code must follow.
LAYERS = re.findall(r"^\| `(\w+)(?:/|.py)` ", (ROOT / "docs/architecture.md").read_text(), re.M)
ONLY_IMPORTER = {"ray": "cluster", "mlflow": "registry", "boto3": "files", "spacy": "compat"}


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


def test_the_manual_lists_every_package_once():
    assert sorted(LAYERS) == sorted({layer for (_, layer, *_), _ in modules()})


def test_imports_run_one_way():
    for (_, layer, *rest), tree in modules():
        for package, *inner in imports_of(tree):
            assert ONLY_IMPORTER.get(package, layer) == layer, (layer, rest, package)
            if package == "raysrl" and inner:
                assert LAYERS.index(inner[0]) <= LAYERS.index(layer), (layer, rest, inner)


def test_one_module_has_all_that_is_private_to_ray_or_torch():
    private = re.compile(r"(ray|torch)(\.\w+)*\.(_[a-z]|autoscaler\.v2)")
    users = {
        parts[-1]
        for parts, tree in modules()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom | ast.Attribute)
        and private.search(ast.unparse(node).replace(" import ", "."))
    }
    assert users == {"ray_internals"}


def test_no_modules_import_each_other_in_a_circle():
    trees = {".".join(parts).removesuffix(".__init__"): tree for parts, tree in modules()}
    graph = {
        name: {
            imported
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            for inner in (f"{node.module}.{each.name}" for each in node.names)
            if (imported := inner if inner in trees else node.module) in trees
        }
        for name, tree in trees.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == trees.keys()


def test_shared_code_imports_no_particular_model():
    for parts, tree in modules():
        for imported in imports_of(tree):
            if imported[:2] == ["raysrl", "models"] and set(imported[2:3]) & set(ARCHITECTURES):
                assert parts[2] in (imported[2], "architectures"), (parts, imported)


@pytest.mark.integration
def test_the_core_imports_without_ray_or_mlflow():
    core = LAYERS[: LAYERS.index("registry")]
    names = [".".join(parts) for parts, _ in modules() if parts[1] in core]
    assert without(["ray", "mlflow"], f"import {', '.join(names)}; print('ok')").endswith("ok\n")


def test_parsing_on_a_cpu_needs_no_heavy_library(toy_model):
    blocked = ["torch", "transformers", "ray", "mlflow", "pyarrow", "boto3", "pandas", "fcntl"]
    arguments = ["parse", "The pilot pushed the gate.", "--model", str(toy_model)]
    assert "push.01" in without(blocked, f"from raysrl.cli.main import main; main({arguments})")


def test_the_public_names_stay():
    released = ["Argument", "Document", "Frame", "Labeler", "RaysrlError", "Sentence", "Token"]
    added = ["Event", "Participant", "Reference", "Syntax", "Triple", "search"]
    assert raysrl.__all__ == sorted([*released, *added, "load"])
