"""The provider: holds stock and a private policy."""
