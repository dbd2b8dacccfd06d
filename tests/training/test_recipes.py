import pytest

from raysrl.core.errors import RaysrlError
from raysrl.files.storage.addresses import store_of
from raysrl.models.architectures import ARCHITECTURES
from raysrl.training.experiments.grid import Experiment
from raysrl.training.recipe import BUILT_IN, Recipe, SilverUse, load_recipe
from raysrl.training.settings import built_in_names
from raysrl.training.sweeps.space import Range, Space
from tests.support.commands import cli
from tests.support.environment import ROOT


def test_built_in_recipes_resolve_by_name_from_any_folder():
    names = [load_recipe(name).name for name in built_in_names(BUILT_IN)]
    assert names == built_in_names(BUILT_IN)
    assert {"base", "smoke", "starter", "zhang-acd"} <= set(names)


def test_a_stored_recipe_may_extend_a_retired_one(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: third-student\nseed: 5")
    recipe = load_recipe("mine.yaml")
    assert (recipe.start_from, recipe.epochs, recipe.seed) == ("second-student", 2, 5)
    assert recipe.silver.data == ("silver", "second-silver")
    with pytest.raises(RaysrlError, match="not a built-in recipe") as refusal:
        load_recipe("other")
    assert "third-student" not in str(refusal.value)


def test_a_recipe_extends_another_beside_it(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/a.yaml").write_text("extends: smoke\nmodel: {width: 7}\nepochs: 9")
    (tmp_path / "mine/b.yaml").write_text("extends: a.yaml\nmodel: {cell: gru}")
    assert load_recipe("mine/b.yaml") == load_recipe(
        "smoke", ["name=b", "model.width=7", "model.cell=gru", "epochs=9"]
    )
    (tmp_path / "mine/a.yaml").write_text("extends: b.yaml")
    with pytest.raises(RaysrlError, match="goes round in a circle"):
        load_recipe("mine/b.yaml")


@pytest.mark.integration
def test_a_recipe_may_be_on_s3(s3):
    store_of(s3).write(f"{s3}/best.yaml", b"extends: smoke\nepochs: 9")
    assert load_recipe(f"{s3}/best.yaml") == load_recipe("smoke", ["name=best", "epochs=9"])
    with pytest.raises(RaysrlError, match=r"other\.yaml: no such file"):
        load_recipe(f"{s3}/other.yaml")


def test_a_files_name_may_have_dots():
    recipe = load_recipe("smoke", ["train.data/my.v2.conll09=0.5"])
    assert recipe.train == {"toy:train": 1, "data/my.v2.conll09": 0.5}


def test_overrides_are_typed_and_nested():
    recipe = load_recipe("starter", ["model.cell=gru", "learning_rate=1e-4", "output=2024"])
    assert (recipe.model.cell, recipe.learning_rate, recipe.output) == ("gru", 1e-4, "2024")


def test_only_what_is_learned_from_identifies_a_run():
    def settings(*overrides):
        return load_recipe("smoke", overrides).learning_settings()

    assert settings("workers=3", "accumulation=2", "storage=elsewhere") == settings()
    assert settings("seed=2") != settings()


def test_a_recipe_saved_on_windows_is_the_same(tmp_path):
    (tmp_path / "smoke.yaml").write_bytes(
        b"\xef\xbb\xbf"
        + (ROOT / "raysrl/training/recipes/smoke.yaml").read_bytes().replace(b"\n", b"\r\n")
    )
    assert load_recipe("smoke.yaml") == load_recipe("smoke")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("epochs: 2\nepochs: 3\n", "mine.yaml:2: not valid YAML: epochs is given twice"),
        ("epochs: 2\n\tseed: 1\n", "mine.yaml:2: not valid YAML"),
        ("- epochs\n", "mine.yaml: a recipe is a list of `key: value` lines"),
        ("a: " + "[" * 20_000, "mine.yaml: nested too deeply"),
        ("#" * 200_000, "100,000 bytes at most"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_file_is_refused_by_line(tmp_path, content, cause):
    (tmp_path / "mine.yaml").write_text(content)
    with pytest.raises(RaysrlError, match=cause):
        load_recipe("mine.yaml")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["smok"], "not a built-in recipe ("),
        (["smoke", "epoch=3"], "epoch: no such key (did you mean epochs?)"),
        (["smoke", "dropout=0"], "did you mean model.dropout?"),
        (["epochs=many"], "epochs: Input should be a valid integer"),
        (["smoke", "epochs"], "an override is KEY=VALUE"),
        (["smoke", "dev=ewt:test"], "ewt:test is held out"),
        (["smoke", "train.ewt:gate=1"], "ewt:gate is held out"),
    ],
)
def test_a_bad_override_is_refused_by_key(arguments, cause):
    assert cause in cli("train", *arguments, code=1)


def test_the_manual_describes_every_field():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    models = [name for each in ARCHITECTURES.values() for name in each.config_type.model_fields]
    fields = {
        *Recipe.model_fields,
        *(f"model.{name}" for name in models),
        *(f"silver.{name}" for name in SilverUse.model_fields),
        *Experiment.model_fields,
        *Space.model_fields,
        *Range.model_fields,
    }
    assert {name for name in fields if f"`{name}`" not in manual} == set()


def test_a_depth_is_inherited_only_with_its_encoder(tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: starter\nmodel:\n  encoder: other\n")
    depths = [
        load_recipe(name, overrides).model.encoder_layers
        for name, overrides in (
            ("starter", ["model.width=8"]),
            ("starter", ["model.encoder=other"]),
            ("starter", ["model.encoder_layers=2", "model.encoder=other"]),
            (str(tmp_path / "mine.yaml"), []),
        )
    ]
    assert depths == [6, None, 2, None]
