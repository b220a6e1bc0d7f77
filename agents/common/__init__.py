"""What the roles share: coalition files, the journal, delivery and the XMPP link."""
