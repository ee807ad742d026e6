"""What an operator can see of a deployment.

`status` defines a `Watcher` of topics, which `kafka` and `embedded` each provide. `ledger` adds the totals, and
`reports` what each process knows of itself. `monitor` reads all three, and `problems` judges them, with `bottleneck`.
`exporter` writes the result for Prometheus. `gistline topics` reads through `topic_client`, decodes records with `tail`
and prints with `table`. The HTTP routes are in `gistline.web.monitoring`.
"""
