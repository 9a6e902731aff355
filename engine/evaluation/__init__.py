"""The yardstick: what a method finds, and raises falsely, on flights it has not seen."""
