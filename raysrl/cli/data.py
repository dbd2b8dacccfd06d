"""`raysrl data fetch`, `text` and `spr`."""

from typing import Annotated

from typer import Argument, Option

from raysrl.cli.terminal import aligned, say, show
from raysrl.core.errors import RaysrlError


def fetch(
    mirror: Annotated[
        str | None,
        Option("--from", metavar="URL_OR_FOLDER", help="Where the archives are. Default: GitHub."),
    ] = None,
    frames_only: Annotated[
        bool,
        Option("--frames-only", help="Only definitions and role names: all that labelling uses."),
    ] = False,
    pronouns: Annotated[
        bool, Option("--pronouns", help="GUM, LitBank and GAP instead, to train or score pronouns.")
    ] = False,
) -> None:
    """Download, verify and join the open corpus."""
    from raysrl.annotations.corpus.fetch import fetch_corpus, fetch_frames, fetch_pronouns
    from raysrl.annotations.corpus.pronouns import CORPORA
    from raysrl.annotations.corpus.store import corpus_folder

    if frames_only:
        show(f"Stored {fetch_frames(mirror, say):,} rolesets in {corpus_folder()}")
    for name in CORPORA if pronouns else ():
        for split, golds in fetch_pronouns(name, mirror, say).items():
            show(f"Stored {len(golds):,} sentences of {split} in {corpus_folder(name)}")
    if frames_only or pronouns:
        return
    report = fetch_corpus(mirror, say)
    counts = report["counts"]
    rows = [[split, *(f"{n:,}" for n in sizes.values())] for split, sizes in counts.items()]
    show("\n".join(aligned([["split", *counts["ewt:train"]], *rows], numbers=True)))
    show(f"\nNot joined: {len(report['unjoined_sentences'])} sentences")
    show(f"Predicates with no roleset in the frames: {report['predicates_without_roleset']:,}")
    show(
        f"Frames: {report['rolesets']:,} rolesets and {report['examples']:,} examples; left out, "
        f"{report['inconsistent_examples']:,} that are inconsistent and "
        f"{report['examples_quoting_held_out_text']:,} that quote held-out text"
    )
    show(f"Stored in {corpus_folder()}, where manifest.json lists each sentence not joined")


def text(data: Annotated[str, Argument(help="A split, or a file or folder of gold.")]) -> None:
    """Print each distinct sentence on a line, for a teacher to label."""
    from raysrl.annotations.corpus.splits import load_gold

    lines = (" ".join(gold.sentence.text.split()) for gold in load_gold(data))
    print(*dict.fromkeys(lines), sep="\n")


def spr(
    ratings: Annotated[str, Argument(help="The table of SPR1 or of SPR2.")],
    treebank: Annotated[
        str, Option(metavar="FOLDER", help="The Penn Treebank's .mrg files, or UD 1.2's .conllu.")
    ],
    output: Annotated[str, Option(metavar="FOLDER", help="Gets a JSONL file for each split.")],
) -> None:
    """Join proto-role ratings with their sentences, for recipes to train on."""
    from raysrl.annotations.corpus.spr import join_ratings
    from raysrl.annotations.formats.catalogue import written
    from raysrl.files.storage.addresses import address_of, store_of

    folder, (splits, unjoined) = address_of(output), join_ratings(ratings, treebank)
    contents = {
        f"{folder}/{s}.jsonl": "".join(written(g, "jsonl")).encode() for s, g in splits.items()
    }
    for address, content in contents.items():
        if (stored := store_of(folder).read(address)) and stored[0] != content:
            raise RaysrlError(f"{address}: is there already with other content; use a new folder")
    for line, reason in unjoined:
        say(f"{ratings}:{line}: left out, since {reason}")
    for (address, content), golds in zip(contents.items(), splits.values(), strict=True):
        store_of(folder).write(address, content)
        pairs = [pair for gold in golds for pair in gold.rated_pairs]
        properties = {name for pair in pairs for name in pair.ratings}
        show(
            f"{address}: {len(golds):,} sentences, {len(pairs):,} pairs, "
            f"{len(properties)} properties"
        )
