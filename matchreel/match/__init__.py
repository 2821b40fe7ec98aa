"""What is known of the match itself: its scoreboard, line-ups, feeds and clock."""
