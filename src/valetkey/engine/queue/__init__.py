"""Getting signed transactions mined, each once: nonces, order, resending, fee bumps and finality."""
