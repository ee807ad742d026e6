"""The models of the summary and category stages.

`stages` builds the agents, from the models in `shipped` or from a folder that `training` wrote. `flow` calls the agents
in turn on written text. `roberta` is the graph of the `tagger`. The other modules each read or write one kind of model.
"""
