"""The HTTP side.

`app` gathers the routes of `api`, `monitoring` and `console`, and `listener` serves them behind the `guard`. A
request's recording is read by `upload`, and its details by `fields`. `openapi` describes the API.
"""
