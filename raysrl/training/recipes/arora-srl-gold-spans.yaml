# Table 2, column 3.
extends: arora-srl
model:
  spans: gold
