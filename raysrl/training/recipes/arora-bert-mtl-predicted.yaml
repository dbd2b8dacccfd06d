# Predicted spans and heads: Table 3, column 6, and Table 4, column 7.
extends: arora-bert-mtl-sentence
model:
  spans: predicted
  heads: predicted
  pair_heads: predicted
epochs: 30
