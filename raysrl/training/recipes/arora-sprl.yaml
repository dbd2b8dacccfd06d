# Proto-roles alone: Table 1, column 4.
extends: arora-mtl
model:
  tasks: proto_roles
