"""What a flight is: its channels, variables, frames, phases and airports."""
