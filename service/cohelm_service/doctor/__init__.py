"""`cohelm doctor`: what stands between this machine and a mission, and how to remove it."""
