# Table 2, column 5.
extends: arora-srl
model:
  spans: predicted
epochs: 30
