"""What agents say to each other: moves, their codec and the tables that order them. No I/O, no clock."""
