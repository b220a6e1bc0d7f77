"""The delivery rule, for every protocol: either side may die anywhere, and nothing happens twice.

The opener journals each message and repeats it until the final reply comes. The responder journals each reply
and answers repeats from the journal. An opener that gives up sends `release`, which closes the dialogue for
good even if it overtakes the request. `docs/protocol.md` has the rule in full.
"""
