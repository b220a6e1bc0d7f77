"""The conformance kit: plays `sutler.protocols.cases` against whatever is logged in as a member."""
