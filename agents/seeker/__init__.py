"""The seeker: resources a plan, and learns whom to ask."""
