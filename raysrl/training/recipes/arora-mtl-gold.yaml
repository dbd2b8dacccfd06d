# Gold spans and heads: Table 1, column 6, and Table 2, column 9.
extends: arora-mtl
model:
  spans: gold
  heads: gold
  span_vector: true
