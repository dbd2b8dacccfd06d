"""Print the first sentences of a labelled corpus. Reading one takes pyarrow, and no raysrl."""

import sys

import pyarrow.dataset

for row in pyarrow.dataset.dataset(sys.argv[1]).head(6).to_pylist():
    print(f"\n[{row['doc_id']}] {row['text']}")
    for frame in row["frames"]:
        roles = [f'{each["role"]} "{each["text"]}"' for each in frame["arguments"]]
        print(f"  {frame['sense'] or frame['lemma']:<14} {', '.join(roles)}".rstrip())
