# The same on predicted spans and heads: Table 1, column 9.
extends: arora-mtl-transfer
model:
  spans: predicted
  heads: predicted
  pair_heads: predicted
