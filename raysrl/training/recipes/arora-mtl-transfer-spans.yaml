# The span weights transferred, with the sentence vector: Table 1, column 7.
extends: arora-mtl-gold
model:
  transfer: spans
  sentence_vector: mean
epochs: 30
