# The width of the GRU over frozen BERT, as in section 4.1 of Arora et al.
recipe: arora-bert-mtl-sentence
search:
  model.width: {low: 2, high: 768, scale: log, integer: true, resolution: 2, tolerance: 0.3}
paper:
  model.width: 8
