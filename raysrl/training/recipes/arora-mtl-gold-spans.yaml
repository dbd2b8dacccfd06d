# Table 2, column 8.
extends: arora-mtl
model:
  spans: gold
