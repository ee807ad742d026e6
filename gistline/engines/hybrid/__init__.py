"""The paper's engine: perceptrons and an HMM search, from a model that the operator trains.

`training` makes a model, `model_folder` saves and loads it, and `engine` builds the agents from it. Those are in
`agents.features.hybrid` and `agents.decoding.hybrid`.
"""
