"""The operator's web console. `static` is served as it is written: there is no build step."""

from gistline.web.console.routes import mount

__all__ = ["mount"]
