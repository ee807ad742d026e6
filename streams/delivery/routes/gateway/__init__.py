"""The route to an HTTP SMS gateway: `template` makes each request, and `route` sends it and reads the answer."""
