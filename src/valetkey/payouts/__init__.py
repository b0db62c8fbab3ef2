"""Reading a payout's file. Nothing here asks a chain."""

from valetkey.payouts.sheet import Entry, Problem, Sheet, bad_rows, lines_named, read_sheet

__all__ = ["Entry", "Problem", "Sheet", "bad_rows", "lines_named", "read_sheet"]
