"""Trains on four ranks. Each writes its last metrics, and how many silver rows it worked on."""

import json
import sys
from collections import Counter
from pathlib import Path

import torch
from torch import distributed

from raysrl.training import silver_pools, silver_stream
from raysrl.training.data import load_data
from raysrl.training.loop import Training
from raysrl.training.recipe import load_recipe
from raysrl.training.start import untrained_model


def counted(function, counts, name):
    def count(table):
        counts[name] += len(table)
        return function(table)

    return count


def work(rank, recipe):
    store = distributed.FileStore("store", 4)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=4)
    counts = Counter()
    silver_pools.forms_in = counted(silver_pools.forms_in, counts, "tokenised")
    silver_stream.sentences_in = counted(silver_stream.sentences_in, counts, "decoded")
    data, lexicon = load_data(recipe)
    spec, network = untrained_model(recipe, data, lexicon, Path("cache"))
    *_, last = Training(recipe, spec, network, data, torch.device("cpu"), print).epochs()
    Path(f"{rank}.json").write_text(json.dumps({**counts, **last.history[-1]}))


if __name__ == "__main__":
    torch.set_num_threads(1)
    settings = [load_recipe("smoke", sys.argv[1:])]
    torch.multiprocessing.start_processes(work, settings, nprocs=4, start_method="fork")
