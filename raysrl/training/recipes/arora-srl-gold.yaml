# Table 2, column 4.
extends: arora-srl-gold-spans
model:
  heads: gold
