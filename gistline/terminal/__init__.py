"""What commands share: their `options`, the `display` of results, `progress`, and `logs`."""
