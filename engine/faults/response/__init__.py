"""Whether an aircraft still answers its autopilot as it did on the training flights."""
