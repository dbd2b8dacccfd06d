"""Arora et al., "Multi-Task Learning for Joint Semantic Role and Proto-Role Labeling".

docs/multitask.md maps the paper to this code, and lists the departures.
"""
