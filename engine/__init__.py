"""The science. It knows nothing of Dash or SQLAlchemy."""
