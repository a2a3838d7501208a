"""What surrounds an engine in its directory: seats with their files, readable logs and published views."""
