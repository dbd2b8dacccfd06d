"""Bundles, the engines that run them, and the labeler."""
