"""Games to control: Firefighter, for a person or a simulated player, and a recording replayed."""
