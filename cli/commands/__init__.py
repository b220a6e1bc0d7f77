"""A module for each command, imported only when that command runs. `sutler.cli.app` lists them."""
