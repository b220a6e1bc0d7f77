"""Members: loading and checking their files, running one, giving it commands and reading its results."""
