"""Chatting with a person, for any role.

A person's client follows no protocol of ours. It repeats messages, edits them, points at ours, and loses
what is written to a link that has silently died. `Contacts` turns that into three guarantees:

- **A message is heard once.** The ids of a person's latest messages are journalled with their effects.
- **A message says what it is about.** The role gives a *topic* to each line that can be answered. A reply
  (XEP-0461) or a reaction (XEP-0444) has the topic of the line that it points at, and a correction
  (XEP-0308) has that of the message that it replaces.
- **A line that matters is repeated until it is known to have arrived.** The proof is a receipt (XEP-0184), a
  marker (XEP-0333), or a message that points at it. People may turn receipts off, so a line to one device is
  also followed by a ping: a stream keeps its order (RFC 6120, section 10.1), so its answer proves as much.

`events` holds what passes between a driver and a core, `words` reads a yes or a no, and `operators`
takes commands for a seeker or a provider.
"""
