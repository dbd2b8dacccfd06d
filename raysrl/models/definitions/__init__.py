"""Zhang, Jindal and Li (2022), "Label Definitions Improve Semantic Role Labeling".

docs/label-definitions.md maps the paper to this code, and lists the departures.
"""
