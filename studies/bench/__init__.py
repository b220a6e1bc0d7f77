"""Speed, measured beside stock SPADE through the same Prosody."""
