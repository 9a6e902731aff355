"""Was that the aircraft, or the sensor? Failed sensors, and failed engines and control surfaces."""
