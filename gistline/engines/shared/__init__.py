"""What any engine can build and load its models with.

`cache` downloads weights and keeps what is built from them, `graph` writes an ONNX graph from NumPy arrays, and
`runtime` loads one. `detector` builds the speech detector that both speech engines use, from the weights in `silero`.
"""
