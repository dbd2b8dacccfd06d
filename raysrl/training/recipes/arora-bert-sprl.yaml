# Proto-roles alone, with BERT under the large LSTM: Table 3, column 2.
extends: arora-sprl
model:
  embeddings: contextual
