"""Runs agents on records, the same way on Kafka as in one process.

`topics` names the topics and stages, and `codec` turns records into bytes. `transport` is what a stage sees of either
carrier: `kafka`, or the in-memory channels of `embedded`. `processor` calls a stage's agent on the threads of a `pool`,
with `sessions` for an agent that keeps state and `filters` for one that holds outputs back. `crash_guard` stops a
record that kills its worker, `watchdog` ends a worker that hangs, and `metrics` counts.
"""
