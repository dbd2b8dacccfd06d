# The production model's recurrent layer. A trial is half of the starter's training.
recipe: starter
set:
  epochs: 6
search:
  model.width: {low: 32, high: 256, integer: true, resolution: 32, tolerance: 0.2}
  model.dropout: {low: 0.1, high: 0.4, resolution: 0.05}
