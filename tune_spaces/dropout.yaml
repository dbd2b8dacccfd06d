# Its dropout, at the width that the paper chose.
recipe: arora-bert-mtl-sentence
search:
  model.dropout: {low: 0.20, high: 0.30, resolution: 0.01}
paper:
  model.dropout: 0.25
