"""Trains the hybrid engine from recordings and their transcripts, with no pretrained recogniser."""
