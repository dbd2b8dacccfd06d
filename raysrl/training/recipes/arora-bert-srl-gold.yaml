# Table 4, column 4.
extends: arora-bert-srl-gold-spans
model:
  heads: gold
