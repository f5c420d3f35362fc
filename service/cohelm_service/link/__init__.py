"""The ZeroMQ link between the controller and a game."""
