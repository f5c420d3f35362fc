"""Lab Streaming Layer: finding, reading, publishing and recording streams."""
