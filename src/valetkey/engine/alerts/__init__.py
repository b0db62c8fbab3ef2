"""Telling an owner who is not watching. Alerts are worked out from the journal and the chain, never by a payment."""
