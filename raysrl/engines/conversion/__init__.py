"""Networks to int8 weights and ONNX graphs."""

WEIGHTS = "weights.safetensors"
