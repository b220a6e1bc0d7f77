"""The coordinator: learns when its owner is worth interrupting."""
