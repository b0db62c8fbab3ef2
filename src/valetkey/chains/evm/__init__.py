"""EVM chains: an EIP-7702 account, and session keys that are plain addresses."""
