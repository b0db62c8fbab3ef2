"""The journal is the truth: signed bytes are committed here before any node sees them."""
