"""Occurrence lists, monthly tables, exposure and CENIPA's export, behind `read_register`."""
