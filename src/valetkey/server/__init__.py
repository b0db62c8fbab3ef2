"""The HTTP server: a FastAPI application over one wallet that never has the owner key."""
