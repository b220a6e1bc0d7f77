"""The coordinator's chat with its owner and the deputies."""
