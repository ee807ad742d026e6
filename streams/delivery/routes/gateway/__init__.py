"""The route to an HTTP SMS gateway: `template` makes each request, `route` sends it, and `answers` reads the body."""
