# BERT under the small GRU of section 4.1: Table 3, column 4.
extends: arora-mtl
model:
  embeddings: contextual
  cell: gru
  width: 8
  projection: false
  dropout: 0.25
