"""From a core to the XMPP server: the stream, the shell that keeps it up, and the SPADE agent."""
