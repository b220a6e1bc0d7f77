"""The delivery rule: exactly-once effects over a link that may lose, repeat, delay and reorder messages.

It is stop-and-wait retransmission with an idempotent receiver, and both ends keep their state on disk.

A dialogue has an *opener* and a *responder*. The opener numbers its moves n = 0, 1, …, and has at most one
without a reply. It journals the move, sends it, and repeats it after pauses of

    pause(k) = min(1.5^k, 3) seconds

until the final reply with that n comes. The responder journals the reply together with the move's effects,
in one transaction, and answers any repeat from the journal. So after a crash at any point, either the effect
and its reply are both stored, or neither is and the repeat is new to the responder.

An opener that gives up can't know whether its last move took effect. It therefore sends `release`, until
that is acknowledged. The responder undoes whatever the dialogue holds and keeps it as a tombstone, so an
opening move that arrives after its own release is refused. A responder that hears no more lets the dialogue
*lapse*. One that needs a person replies `wait`, which is provisional, and sends the final reply later.

`Opener` and `Responder` implement this for any protocol's table. `docs/protocol.md` has the rule in full.
"""
