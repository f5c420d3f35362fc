"""`python -m cohelm_service` is the cohelm command."""

from cohelm_service.cli.entry import run

run()
