"""Nodes and account contracts, behind one protocol."""
