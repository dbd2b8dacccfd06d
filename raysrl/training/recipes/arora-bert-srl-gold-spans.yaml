# Table 4, column 3.
extends: arora-bert-srl
model:
  spans: gold
