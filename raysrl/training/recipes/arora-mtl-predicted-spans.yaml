# Table 2, column 10.
extends: arora-mtl
model:
  spans: predicted
  pair_heads: predicted
epochs: 30
