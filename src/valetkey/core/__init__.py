"""Amounts, addresses, intents, limits, plans and errors. Pure: nothing here does I/O."""
