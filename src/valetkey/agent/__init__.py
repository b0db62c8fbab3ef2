"""The tools that models get, and the chat that uses them."""
