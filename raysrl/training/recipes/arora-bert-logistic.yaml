# Logistic regression: Table 3, column 3.
extends: arora-bert-sprl
model:
  cell: none
