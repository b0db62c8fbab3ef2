"""The app's routes. They open to a passkey, and never to a bearer token."""

from valetkey.server.owner import access, acting, chat, onboarding, reading
from valetkey.server.owner.desk import open_desk

ROUTERS = [access.router, onboarding.router, acting.router, reading.router, chat.router]

__all__ = ["ROUTERS", "open_desk"]
