"""What a person starts, and the wiring behind it.

`cli` finds a subcommand in `commands`, which hands over to the folder for its job. `service` puts the stages, the
ledger and the sender together, with agents from `engines`; `server` adds the `sources` and `web` for `gistline serve`.
`settings` reads the configuration. docs/architecture.md shows every folder.
"""

import os

# These libraries report to their makers unless a variable says otherwise when they load. Here it is set before any
# module of ours can import one, and child processes inherit it.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="0")
