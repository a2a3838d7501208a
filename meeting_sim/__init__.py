"""The protocol simulator: the real engine and formats, in a world where everything goes wrong on a seed."""
