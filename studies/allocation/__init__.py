"""How close Sutler's allocation comes to that of a planner who sees every book."""
