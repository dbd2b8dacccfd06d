# Both in turn: dropout is searched at the width that wins.
recipe: arora-bert-mtl-sentence
search:
  model.width: {low: 2, high: 768, scale: log, integer: true, resolution: 2, tolerance: 0.3}
  model.dropout: {low: 0.20, high: 0.30, resolution: 0.01}
paper:
  model.width: 8
  model.dropout: 0.25
