# Table 2, column 11.
extends: arora-mtl-predicted-spans
model:
  heads: predicted
