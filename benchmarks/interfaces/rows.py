"""What the benchmark times."""

from typing import NamedTuple


class Row(NamedTuple):
    """A `command` of raysrl, timed whole, or a `call` in calls.py, timed once it is warm.

    It is set `beside` that call on the same input. In a command, {in} is the input's folder, {out}
    a new path, and {silver} the input as `label` wrote it. `parse` gets the input's one text.
    """

    input: str
    command: str = ""
    call: str = ""
    beside: str = "load"
    on_s3: bool = False


_LABEL = "label {in} --output {out} --model {model}"
_FORMATS = ("table", "events", "triples", "json", "html", "conllu")
_CALLS = ("stream", "tokens", "events", "triples", "dictionaries", "dataframe", "arrow")

ROWS = {
    "load-posts": Row("posts", call="load"),
    "load-short": Row("short", call="load"),
    "load-documents": Row("documents", call="load"),
    "load-long": Row("long", call="load"),
    **{f"call-{call}": Row("posts", call=call) for call in (*_CALLS, "allennlp", "spacy")},
    "call-served": Row("posts", call="served", beside="requests"),
    # These time only what is outside the network, with empty caches and then with full ones.
    **{
        f"host-{way}-{caches}": Row("short", call=f"host {way} {caches}")
        for way in ("load", "arrow")
        for caches in ("empty", "full")
    },
    "gpu-fetched": Row("short", call="fetched"),
    "parse-sentence": Row("sentence", "parse --model {model}"),
    **{f"parse-{f}": Row("long", f"parse --format {f} --model {{model}}") for f in _FORMATS},
    "parse-huge": Row("huge", "parse --format json --model {model}"),
    **{f"label-{name}": Row(name, _LABEL) for name in ("sentence", "posts", "files", "documents")},
    "label-wide": Row("wide", f"{_LABEL} --keep-column notes"),
    "label-again": Row("files", "label {in} --output {silver} --model {model}"),
    "s3-documents": Row("documents", _LABEL, on_s3=True),
    "s3-copies": Row("copies", _LABEL, on_s3=True),
    "s3-files": Row("files", _LABEL, on_s3=True),
    "status": Row("documents", "status {silver}"),
    "report": Row("documents", "report {silver} --output {out}"),
    "select": Row("documents", "select {silver} --output {out}.jsonl"),
    "search": Row("documents", "search {silver} --verb say"),
    "export-jsonl": Row("documents", "export {silver} --format jsonl --output {out}"),
    "export-arguments": Row("documents", "export {silver} --format parquet --output {out}"),
    "export-events": Row("documents", "export {silver} --format csv --rows events --output {out}"),
    "export-triples": Row(
        "documents", "export {silver} --format csv --rows triples --output {out}"
    ),
    "export-wide": Row("wide", "export {silver} --format parquet --output {out}"),
    "evaluate": Row("gold", "evaluate {gold} --model {model}"),
    "evaluate-text": Row("gold", "evaluate {gold} --from-text --model {model}"),
    "register": Row("sentence", "register {model}"),
    # This counts the words that it trained on, and the time of its steps alone.
    "train": Row("short", call="train"),
}
