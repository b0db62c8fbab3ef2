"""Local chains."""
