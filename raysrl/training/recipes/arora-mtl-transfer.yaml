# The span and head weights transferred: Table 1, column 8.
extends: arora-mtl-transfer-spans
model:
  transfer: spans_and_heads
