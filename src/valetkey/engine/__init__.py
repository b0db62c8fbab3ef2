"""Plans, journals, sends and follows runs."""
