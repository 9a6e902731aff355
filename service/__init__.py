"""Use cases and jobs, written once for the pages and the commands."""
