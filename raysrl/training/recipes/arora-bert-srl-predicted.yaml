# Table 4, column 6.
extends: arora-bert-srl-predicted-spans
model:
  heads: predicted
