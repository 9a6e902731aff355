"""The pages: thin callbacks over the services."""
