"""Networks as ONNX graphs: building, quantising, storing and running them. None needs torch."""
