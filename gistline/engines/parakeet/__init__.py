"""The default engine: NVIDIA's two Parakeet models, as int8 ONNX graphs.

`build` makes the graphs from the published weights, with `conformer` for the encoder of both. `engine` loads them and
builds the agents. The decoding itself is in `agents.decoding.parakeet`.
"""
