# The paper's best model: Table 3, column 5.
extends: arora-bert-mtl
model:
  sentence_vector: cls
