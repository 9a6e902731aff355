"""Every `Page` that a module here defines is served, and listed in the bar if it has an order."""
