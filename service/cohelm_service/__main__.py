"""`python -m cohelm_service` is the cohelm command."""

from cohelm_service.cli.main import main

main()
