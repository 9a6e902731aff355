"""Plotly figures as plain dictionaries, built by functions that know nothing of Dash."""
