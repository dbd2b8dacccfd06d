about: >
  Zhang et al. (2022) with the paper's own data, encoder and stopping rule. It needs GPUs, and runs
  in the folder that holds the English files of CoNLL-2009.
sizes:
  100: {seeds: 5, set: {epochs: 1000}}
  316: {seeds: 5, set: {epochs: 1000}}
  1000: {seeds: 5, set: {epochs: 300}}
  3162: {seeds: 5, set: {epochs: 100}}
  10000: {seeds: 5}
  31623: {seeds: 5}
  100000: {seeds: 5}
  all: {seeds: 1}
systems:
  PSD: {recipe: zhang-psd}
  AC: {recipe: zhang-ac}
  ACD: {recipe: zhang-acd, senses_from: PSD}
  Symbolic: {recipe: zhang-symbolic}
tests:
  in: CoNLL2009-ST-evaluation-English.txt
  out: CoNLL2009-ST-evaluation-English-ood.txt
tables:
  - title: Argument F1
    columns: {WSJ: in/heads.f1, Brown: out/heads.f1}
    plot: true
    paper:
      AC:
        100: [43.64, 42.82]
        316: [60.9, 58.34]
        1000: [68.32, 64.2]
        3162: [77.1, 71.78]
        10000: [82.36, 75.98]
        31623: [86.9, 80.08]
        100000: [89.46, 82.08]
        all: [90.1, 83.0]
      ACD:
        100: [46.92, 45.82]
        316: [61.94, 60.04]
        1000: [71.48, 67.28]
        3162: [79.12, 74.94]
        10000: [83.62, 78.44]
        31623: [86.94, 81.58]
        100000: [89.14, 82.54]
        all: [90.2, 84.6]
      ACD, predicted senses: {all: [90.0, 83.5]}
      Symbolic: {all: [90.1, 83.1]}
  - title: Argument F1, purged of senses without a frame
    columns: {WSJ: in/subsets.purged.heads.f1, Brown: out/subsets.purged.heads.f1}
    paper:
      AC: {all: [89.9, 83.5]}
      ACD: {all: [90.5, 84.6]}
      ACD, predicted senses: {all: [90.2, 83.6]}
  - title: Argument F1 on WSJ, by how often training saw the sense
    columns:
      Never: in/subsets.unseen.heads.f1
      Once: in/subsets.seen 1.heads.f1
      2 to 4: in/subsets.seen 2-4.heads.f1
      5 to 19: in/subsets.seen 5-19.heads.f1
      20 to 99: in/subsets.seen 20-99.heads.f1
      More: in/subsets.seen 100+.heads.f1
    paper:
      AC: {all: [77.6, null, null, null, null, null]}
      ACD: {all: [82.0, null, null, null, null, null]}
      ACD, predicted senses: {all: [80.8, null, null, null, null, null]}
  - title: Sense accuracy
    rows: [PSD]
    columns: {WSJ: in/senses.accuracy, Brown: out/senses.accuracy}
    paper:
      PSD: {all: [96.7, 88.5]}
