# Table 4, column 5.
extends: arora-bert-srl
model:
  spans: predicted
epochs: 30
