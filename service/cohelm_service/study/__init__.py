"""Running a study: its sessions, step by step, over the daemon or over simulated people."""
