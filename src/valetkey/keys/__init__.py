"""Where secrets are kept, and the only code that signs with them."""
