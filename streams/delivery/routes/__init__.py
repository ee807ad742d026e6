"""The ways out, one module or folder each. `base` says what a `Route` must do, and `table` lists them."""
