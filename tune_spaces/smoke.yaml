# Checks an installation, with no corpus or download.
recipe: arora-smoke
set:
  epochs: 3
search:
  model.width: {low: 2, high: 16, scale: log, integer: true, tolerance: 1}
