"""Runs a stage from its ONNX graph: in NumPy if it is light, and otherwise in ONNX Runtime."""
