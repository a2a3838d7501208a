"""Prompts, personas, scenarios, the spec skeleton and report layouts. Data only."""
