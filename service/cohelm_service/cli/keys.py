"""`key`."""

from cohelm_service.cli.output import AsJson, report


def key(as_json: AsJson = False) -> None:
    """Show the public key by which a controller elsewhere can allow this machine's game."""
    from cohelm_service.link.keys import game_key_file, public_key, secret_key

    public = public_key(secret_key(game_key_file())).hex()
    report(as_json, {"public_key": public, "secret_file": str(game_key_file())}, public)
