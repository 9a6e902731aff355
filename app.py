"""`python app.py` serves the dashboard, and takes the same arguments as `forewarn`."""

from forewarn.cli.main import main

if __name__ == "__main__":
    main()
