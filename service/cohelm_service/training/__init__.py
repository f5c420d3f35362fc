"""Training from the console, in processes that the daemon only watches."""
