"""The cohelm command."""
