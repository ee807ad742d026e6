"""The record of every voicemail from acceptance to its last SMS part, in SQLite or PostgreSQL.

`database` runs transactions on the `tables` and `outbox_tables`, which `migrations` creates and upgrades, through one
of the `drivers`. Every other module is the queries for one job, as functions that take a connection first: pass one to
`Database.run` or `Database.read`. All SQL outside the outbox is here.
"""
