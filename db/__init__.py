"""The catalog (SQLite through SQLAlchemy) and the files that it points to."""
