"""What a user's definitions give `joint`, on senses that it never trained on.

python benchmarks/new_senses.py FOLDER [--seeds 3] [KEY=VALUE...]

For each seed, it takes 50 senses out of the lexicon and the training data, trains briefly, and adds
them back as frame files. It scores their uses in EWT's train and dev. Models are kept in FOLDER.
"""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

import torch

from raysrl.annotations.corpus.splits import OPEN_LEXICON, load_gold, load_lexicon
from raysrl.api import locate
from raysrl.core.annotation import GoldSentence, with_frames
from raysrl.core.lexicon import Lexicon, Role
from raysrl.evaluation.evaluate import evaluate
from raysrl.inference.labeler import make_predictor
from raysrl.models.definitions.shuffling import with_shuffled_definitions
from raysrl.training.data import load_data
from raysrl.training.experiments.drawing import markdown_table, mean_with_error
from raysrl.training.finish import finished_bundle
from raysrl.training.loop import Training
from raysrl.training.recipe import Recipe, load_recipe
from raysrl.training.start import built_on_every_core

SENSES, USES = 50, range(10, 41)
SHORT_RUN = ["epochs=4", "prune=0", "model.syntax=false", "dev_sample=1000"]
COLUMNS = ["Sense accuracy", "Span F1", "Span F1, given the sense"]


def held_out_senses(lexicon: Lexicon, seed: int) -> list[str]:
    """Senses with enough uses to score, and too few to be missed."""
    uses = Counter(frame.sense for gold in load_gold("ewt:train") for frame in gold.sentence.frames)
    usable = [id_ for id_, roleset in lexicon.items() if uses[id_] in USES and roleset.roles]
    return random.Random(seed).sample(sorted(usable), SENSES)


def train_without(senses: list[str], recipe: Recipe, folder: Path) -> None:
    def read_gold(name: str) -> list[GoldSentence]:
        return [g for g in load_gold(name) if all(f.sense not in senses for f in g.sentence.frames)]

    def read_lexicon(sources: tuple[str, ...]) -> Lexicon:
        return {id_: roleset for id_, roleset in load_lexicon(sources).items() if id_ not in senses}

    data, lexicon = load_data(recipe, read_gold, read_lexicon)
    spec, network = built_on_every_core(recipe, data, lexicon)
    *_, last = Training(recipe, spec, network, data, torch.device("cpu"), print).epochs()
    finished_bundle(recipe, spec, data, last, {}).save(str(folder))


def uses_of(senses: list[str]) -> list[GoldSentence]:
    return [
        replace(gold, sentence=with_frames(gold.sentence, frames), marks_every_predicate=False)
        for gold in (*load_gold("ewt:train"), *load_gold("ewt:dev"))
        if (frames := [frame for frame in gold.sentence.frames if frame.sense in senses])
    ]


def without_definitions(lexicon: Lexicon) -> Lexicon:
    """Each sense keeps its aliases and its role numbers."""
    return {
        id_: replace(roleset, definition="", roles=dict.fromkeys(roleset.roles, Role("", "")))
        for id_, roleset in lexicon.items()
    }


def write_frame_file(lexicon: Lexicon, senses: list[str], path: Path) -> None:
    frameset = Element("frameset")
    for sense in senses:
        predicate = SubElement(frameset, "predicate", lemma=sense.rpartition(".")[0])
        roleset = SubElement(predicate, "roleset", id=sense, name=lexicon[sense].definition)
        aliases, roles = SubElement(roleset, "aliases"), SubElement(roleset, "roles")
        for alias in lexicon[sense].aliases:
            SubElement(aliases, "alias", pos=alias.pos).text = alias.words
        for label, role in lexicon[sense].roles.items():
            SubElement(roles, "role", n=label[3:], f=role.function, descr=role.definition)
    ElementTree(frameset).write(path, encoding="utf-8")


def scores_with(model: Path, frames: list[Path], golds: list[GoldSentence]) -> list[float]:
    predictor = make_predictor(locate(model, frames).load(), device="cpu")
    found, given = (evaluate(predictor, golds, shown) for shown in ("predicates", "senses"))
    return [found["senses"]["accuracy"], found["spans"]["f1"], given["spans"]["f1"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_intermixed_args()
    lexicon, rows = load_lexicon([OPEN_LEXICON]), defaultdict(list)
    for seed in range(1, options.seeds + 1):
        senses, model = held_out_senses(lexicon, seed), options.folder / f"seed-{seed}"
        if not model.exists():
            recipe = load_recipe("starter", [*SHORT_RUN, *options.overrides, f"seed={seed}"])
            train_without(senses, recipe, model)
        golds = uses_of(senses)
        print(f"Seed {seed}: {sum(len(gold.sentence.frames) for gold in golds):,} predicates")
        rows["Not added"].append(scores_with(model, [], golds))
        for name, added in (
            ("No definitions", without_definitions(lexicon)),
            ("Shuffled", with_shuffled_definitions(lexicon, seed)),
            ("True", lexicon),
        ):
            write_frame_file(added, senses, path := options.folder / "added.xml")
            rows[name].append(scores_with(model, [path], golds))
        for control in ("No definitions", "Shuffled"):
            pairs = zip(rows["True"][-1], rows[control][-1], strict=True)
            rows[f"True, less {control.lower()}"].append([true - other for true, other in pairs])
    cells = [
        [name, *(str(mean_with_error(column)) for column in zip(*seeds, strict=True))]
        for name, seeds in rows.items()
    ]
    print(markdown_table(["The frame files", *COLUMNS], cells))


if __name__ == "__main__":
    main()
