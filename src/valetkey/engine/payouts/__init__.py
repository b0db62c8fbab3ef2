"""Paying the rows of a file: each once, in as few transactions as fit."""
