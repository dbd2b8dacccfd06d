"""`raysrl select`."""

from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

from raysrl.annotations.formats.catalogue import FormatName, format_by_ending, written
from raysrl.cli.export import check_target
from raysrl.cli.terminal import result_stream, say
from raysrl.core.errors import RaysrlError

_COUNT, _MOST = 100, 10**12


def select(
    source: Annotated[str, Argument(metavar="SILVER", help="What `raysrl label` wrote.")],
    count: Annotated[
        int | None, Option(min=1, max=_MOST, metavar="N", help=f"Sentences. Default: {_COUNT}.")
    ] = None,
    words: Annotated[
        int | None, Option(min=1, max=_MOST, metavar="N", help="Words, in place of --count.")
    ] = None,
    output: Annotated[
        str | None, Option(metavar="FILE", help="A new file, local or s3://. Default: print it.")
    ] = None,
    format: Annotated[
        Literal[FormatName, "text"] | None,
        Option(help="text has a sentence on each line. Default: by FILE's ending, or frames."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GOLD", help="Leave out these sentences and their like. Repeatable."),
    ] = None,
    frames: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Your frame files, for their meanings. Repeatable."),
    ] = None,
    random: Annotated[
        bool, Option("--random", help="Choose at random, as for a fair test set.")
    ] = False,
) -> None:
    """Choose the sentences most worth correcting, or giving to a teacher."""
    from raysrl.annotations.corpus.splits import load_gold, load_lexicon
    from raysrl.annotations.corpus.store import lexicon_if_fetched
    from raysrl.cluster.executor import PartExecutor
    from raysrl.files.storage.addresses import address_of
    from raysrl.files.storage.opening import is_file
    from raysrl.silver.output import Output
    from raysrl.silver.reading import Silver
    from raysrl.silver.selection.selecting import Wanted, choose, chosen_sentences

    if count and words:
        raise BadParameter("give --count or --words, not both", param_hint="--words")
    if output and is_file(output):
        raise RaysrlError(f"{output}: is there already, and may hold corrections; name a new file")
    if output and f"{address_of(output)}/".startswith(f"{address_of(source)}/"):
        raise RaysrlError(f"--output: within {source}, it would be read as silver data")
    ending = (output or "").lower()
    format = format or format_by_ending(ending) or ("text" if ending.endswith(".txt") else "frames")
    silver = Silver(Output(address_of(source)))
    for cause in silver.contents.missing:
        say(f"{source} is not whole, so the choice is among what it has: {cause}")
    lexicon = None
    if format == "frames":
        lexicon = {**(lexicon_if_fetched() or {}), **load_lexicon(frames or ())}
    excluded = [gold.sentence for name in exclude or () for gold in load_gold(name)]
    wanted = Wanted(words or count or _COUNT, "words" if words else "sentences", excluded, random)

    with PartExecutor([silver.output.address], say) as execute:
        chosen = choose(silver, wanted, execute)
        if not len(chosen):
            raise RaysrlError(
                f"{source}: holds no English sentence{' but those excluded' * bool(exclude)}"
            )
        golds = chosen_sentences(silver, chosen["row"], execute)
        if format == "text":
            texts = (" ".join(gold.sentence.text.split()) + "\n" for gold in golds)
        else:
            texts = (text for text in written(golds, format, lexicon))
        if output:
            check_target(silver.contents, output)
        with result_stream(output) as stream:
            stream.writelines(text.encode() for text in texts)
    got = {"sentences": len(chosen), "words": int(chosen["words"].sum())}
    shortfall = ": all that it has, without near repeats" * (got[wanted.unit] < wanted.amount)
    say(
        f"Chose {got['sentences']:,} sentences, of {got['words']:,} words, from {source}{shortfall}"
    )
