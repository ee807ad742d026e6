"""Downloads pretrained models and builds them into the cache."""
