"""What a question returns: a formula with its conditions, its numbers and its steps."""
