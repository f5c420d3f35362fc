"""Why a controller, or a team, does what it does."""
