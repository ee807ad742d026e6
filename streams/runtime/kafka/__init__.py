"""Apache Kafka as the transport. Only `app` and `runner` import Faust.

`app` is a stage's Faust app, which keeps its place in the consumer group, and `runner` decides what is committed.
`flow` writes to the topics, `admin` creates them and `lag` reads their backlog, each over a `connection`.
"""
