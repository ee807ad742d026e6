"""Takes a list of voicemails that was named on the command line, and reports on each.

`run` takes them through the whole flow in this process. `submit` puts them on Kafka for the workers.
"""
