"""What every role runs on: a core with no I/O of its own, its journal, its timers and its dialogues.

An agent is a state machine in the sans-I/O style. A *driver* feeds its `Core` two kinds of input, messages
and timers. The core changes records in its `Journal` and appends messages to an outbox. Its `Context` holds
those, and the clock and random streams too, so the same core runs over XMPP and in memory.

    driver → Core.receive → Router → Endpoint (an Opener or a Responder) → the role's decision
                                         ↓
    driver ← outbox ← flush to disk ← commit ← records

The `Router` picks an endpoint by the sender, the protocol with its version, and the direction. Two members
may therefore hold dialogues of several protocols at once, opened by either of them.

The journal is a write-ahead log for the outbox. After each batch of input the driver commits once, flushes,
and only then sends (`Context.drain`). So whatever a peer has heard is on the disk, and one flush serves many
messages. A crash loses only messages, which the delivery rule repeats: see `delivery`.

Only *live* records, such as open dialogues and pending tasks, are in memory. A restart loads those and sets
their timers again.
"""
