"""Each night's verdict, with the packaged model, in this process."""

import gzip
import json
import os
import random
import re
import time
from itertools import count

import pytest

from raysrl.labelling import judging
from raysrl.labelling.status import status_of
from raysrl.silver.output import Output
from tests.support.commands import cli, cli_streams
from tests.support.environment import ROOT
from tests.support.silver import STORED_MODEL, job, jsonl, label, put, unfinished

FRENCH = "Le gouvernement a annoncé hier que les prix de la nourriture ne seront pas augmentés."
PROSE = (ROOT / "examples/kitchen/text/service.txt").read_text()


def lines(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


def shuffled(text, seed):
    words = text.split()
    random.Random(seed).shuffle(words)
    return " ".join(words)


BAD_NIGHTS = {
    "not English": lambda seed: lines([FRENCH] * (40 + seed)),
    "1,190 of 1,200 records are empty": lambda seed: lines([""] * 1190 + ["We left early."] * 10),
    "where English prose has": lambda seed: lines([shuffled(PROSE * 4, seed)]),
    "rejected": lambda seed: lines(["We left early."] * 20) + "broken\n" * (20 + seed),
}


@pytest.fixture
def night(tmp_path):
    """Adds a file, if given one's content, labels the folder, and returns the reasons in status."""
    numbers = count()

    def run(content=None, model=None, **options):
        if content is not None:
            put(tmp_path / f"in/{next(numbers)}.jsonl", content)
        report = label(tmp_path / "in", tmp_path / "out", model, **options)
        status = status_of(Output(str(tmp_path / "out")))
        assert status["health"] == report.health == ("suspect" if status["reasons"] else "ok")
        return "; ".join(status["reasons"])

    return run


def test_ten_speeches_are_ok_and_each_bad_night_is_suspect_twice(night, reference_data):
    speeches = sorted((reference_data / "text/sotu").iterdir())
    texts = [path.read_text() for path in speeches[:: len(speeches) // 10 + 1]]
    assert [night(lines([text])) for text in texts] == [""] * 10

    with gzip.open(reference_data / "text/not-english.jsonl.gz") as stream:
        french = [row["text"] for row in map(json.loads, stream) if row["language"] == "fr"]
    for seed in (1, 2):
        assert "not English" in night(lines(french[seed::10]))
    for seed in (1, 2):
        assert "mean confidence" in night(lines([shuffled(texts[seed][:6000], seed)]))
    for _ in (1, 2):
        assert "1,190 of 1,200" in night(lines([""] * 1190 + texts[3].split(". ")[:10]))
    assert night(lines([speeches[1].read_text()])) == ""
    assert [bool(night()) for _ in range(4)] == [False, False, True, True]


@pytest.mark.parametrize("reason", BAD_NIGHTS)
def test_a_bad_first_night_is_suspect_until_it_is_accepted(night, reason):
    bad = BAD_NIGHTS[reason]
    assert reason in night(bad(1))
    assert reason in night(bad(2))
    assert reason in night(), "a retry must not hide it"
    assert night(accept_drift=True) == ""
    assert night(bad(3)) == ""
    assert night(lines([PROSE])) == ""
    for other in BAD_NIGHTS.keys() - {reason}:
        assert night(BAD_NIGHTS[other](4)), f"accepting one fault must not excuse: {other}"


def test_other_labels_are_suspect_and_both_kinds_are_ok_once_accepted(night, toy_model):
    def text(verb, times=600):
        return lines([f"The pilot {verb} the gate. " * times])

    assert night(text("pushed"), toy_model) == ""
    assert night(text("lifted", 1), toy_model) == ""
    assert "senses" in night(text("lifted"), toy_model)
    assert night(text("lifted", 601), toy_model, accept_drift=True) == ""
    assert night(text("lifted", 602), toy_model) == night(text("pushed", 603), toy_model) == ""
    assert "senses" in night(text("turned"), toy_model)


def test_a_new_model_is_not_judged_by_the_old_ones_labels(night, toy_model):
    assert night(lines(["The pilot pushed the gate and wanted to leave. " * 600]), toy_model) == ""
    assert night(relabel=True) == ""


def test_days_without_text_are_suspect_unless_accepted(night, toy_model, monkeypatch):
    def after(days, content=None, **options):
        with monkeypatch.context() as patch:
            clock = type("Clock", (), {"time": lambda: time.time() + days * 86_400})
            patch.setattr(judging, "time", clock)
            return night(content, toy_model, **options)

    assert after(0, jsonl("a", 5)) == after(2) == ""
    assert after(4) == "no new text for 4 days"
    assert after(4, accept_drift=True) == after(8) == ""
    assert after(9) == "no new text for 9 days"
    assert after(10, jsonl("b", 5)) == ""


def test_a_killed_night_is_judged_and_deleting_its_text_clears_it(night, toy_model, tmp_path):
    assert night(jsonl("a", 50), toy_model) == ""
    put(tmp_path / "in/french.jsonl", lines([FRENCH] * 9))
    with pytest.raises(KeyboardInterrupt):
        job(tmp_path / "in", tmp_path / "out", toy_model).run(unfinished)
    assert "9 of 9 sentences are not English" in night(model=toy_model)
    (tmp_path / "in/french.jsonl").unlink()
    assert night(model=toy_model) == ""


def test_the_verdict_reaches_the_alarm_status_and_mlflow(tracked, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    put("in/a.jsonl", lines([FRENCH] * 15 + ["The pilot pushed the gate."]))
    command = ["label", "in", "--output", "out", "--model", STORED_MODEL]
    alarms = (ROOT / "infra/terraform/modules/nightly/alarms.tf").read_text()
    (phrase,) = re.findall(r'pattern += "\\"(raysrl.*)\\""', alarms)
    reason = "15 of 16 sentences are not English (94%)"
    assert f"{phrase}: {reason}" in cli_streams(*command)[1].splitlines()
    assert re.search(rf"Health +suspect\nReason +{re.escape(reason)}\n", cli("status", "out"))

    name = f"{os.environ['RAYSRL_EXPERIMENT_PREFIX']}raysrl-labelling"
    experiment = tracked.get_experiment_by_name(name).experiment_id
    (run,) = tracked.search_runs([experiment])
    assert (run.data.tags["raysrl.health"], run.data.tags["raysrl.reasons"]) == ("suspect", reason)
    assert run.data.metrics["suspect"] == 1
    samples = tracked.load_table(experiment, "samples.json")
    assert list(samples["sentence"]) == [FRENCH] * 15 + ["The pilot pushed the gate."]
    assert samples["events"].iloc[-1] == "push.01(agent: The pilot, patient: the gate)"

    said = cli_streams(*command, "--accept-drift")[1]
    assert "raysrl verdict: ok" in said
    assert phrase not in said
