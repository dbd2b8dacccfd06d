"""Recipes, and a plain PyTorch loop that knows nothing of Ray."""

import os

# oneDNN compiles a kernel for each shape, and torch and oneDNN each keep the last 1,024. Few shapes
# come again after their step, and the kept kernels split up the heap until it is gigabytes larger.
# Both read these settings once, at the first product.
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
