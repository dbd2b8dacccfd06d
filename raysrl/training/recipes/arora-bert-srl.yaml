# Roles alone: Table 4, column 2.
extends: arora-bert-mtl
model:
  tasks: roles
