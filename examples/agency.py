"""Who do these speeches cast as acting by choice, and who as changed by what others do?"""

import sys
from pathlib import Path

import pandas as pd

import raysrl

FEWEST_MENTIONS = 3

texts = [path.read_text("utf-8-sig") for path in sorted(Path(sys.argv[1]).glob("*.txt"))]
arguments = pd.concat(document.to_dataframe() for document in raysrl.load()(texts))
is_done = (arguments.kind == "verb") & (arguments.status == "asserted")
rated = arguments[is_done & arguments.proto_volition.notna()]
cast = rated.groupby(rated["head"].str.lower()).agg(
    mentions=("role", "size"),
    volitional=("proto_volition", "mean"),
    affected=("proto_change_of_state", "mean"),
)
for column in ("volitional", "affected"):
    print(f"\nMost {column}:")
    print(cast[cast.mentions >= FEWEST_MENTIONS].nlargest(5, column).round(2))
