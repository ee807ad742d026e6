"""What a person starts, and the wiring behind it.

`cli` finds a subcommand in `commands`, which hands over to the folder for its job. `service` puts the stages, the
ledger and the sender together, with agents from `engines`; `server` adds the `sources` and `web` for `gistline serve`.
`settings` reads the configuration. docs/architecture.md shows every folder.
"""
