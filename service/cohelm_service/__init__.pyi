from .link.client import GameClient as GameClient
