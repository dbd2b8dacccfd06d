"""Compiled kernels that run `joint` on x86-64 CPUs, and what Python needs to call them."""
