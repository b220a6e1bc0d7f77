"""What one account may ask of the server. Each limit is well above honest use."""

# A body of 64 KiB grows sixfold if every character is escaped as &quot;.
STANZA_BYTES = 512 * 1024

# Room for 10,000 messages a second of 1,600 bytes each. A faster sender is slowed, and loses nothing.
BYTES_PER_SECOND = 16 * 1024 * 1024

# A client with this much unread is sent no more until it has caught up.
BACKLOG_BYTES = 32 * 1024 * 1024

# What is kept for someone offline; more is bounced. All of it fits in the backlog.
OFFLINE_MESSAGES = 1000
OFFLINE_MESSAGE_BYTES = 32_000
