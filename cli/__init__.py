"""The `forewarn` command: thin commands over the services."""
