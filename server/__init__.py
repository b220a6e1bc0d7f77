"""A private XMPP server for a list of accounts."""
