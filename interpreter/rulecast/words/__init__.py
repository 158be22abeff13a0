"""What happened, and what the rules say, in a player's words."""
