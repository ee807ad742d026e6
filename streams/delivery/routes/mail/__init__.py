"""The `route` to a mail `server`, over SMTP. `compose` makes each mail, with its recording."""
