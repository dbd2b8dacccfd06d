"""Recipes, and a plain PyTorch loop that knows nothing of Ray."""
