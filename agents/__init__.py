"""The three roles, what they share, and what launches and tests them."""
