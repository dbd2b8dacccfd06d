# Roles alone: Table 2, column 2.
extends: arora-mtl
model:
  tasks: roles
