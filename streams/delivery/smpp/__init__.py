"""SMPP 3.4. Only `connection` does I/O; the rest is shared with the simulator."""
