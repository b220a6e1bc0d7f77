"""The process behind `Embedded`: pyjabber negotiates the stream, and logins and routing are ours."""
