"""Forewarn: precursors of upsets in flight recorder data."""
