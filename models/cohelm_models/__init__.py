"""What is true and what to do: tasks, signals and decisions, with no sockets, clocks or threads."""
