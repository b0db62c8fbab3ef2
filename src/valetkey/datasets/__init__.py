"""Labelled requests, and scoring the wallet on them. `evaluation` starts a local chain, so it is imported apart."""
