"""Running many jobs, on this machine's cores or on Ray."""
