"""Git and files beneath the discussion directory: the log, the clones and the codebase snapshot."""
