"""What runs a trained network without torch: C kernels, ONNX graphs, and conversion to them."""
