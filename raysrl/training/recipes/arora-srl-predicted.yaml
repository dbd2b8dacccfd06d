# Table 2, column 6.
extends: arora-srl-predicted-spans
model:
  heads: predicted
