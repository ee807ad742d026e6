"""What an operator can see of the topics and the ledger.

`status` defines a `Watcher` of topics, which `kafka` and `embedded` each provide, and `ledger` adds the totals.
`exporter` writes them for Prometheus. `gistline topics` reads through `topic_client`, decodes records with `tail` and
prints with `table`. The HTTP routes are in `gistline.web.monitoring`.
"""
