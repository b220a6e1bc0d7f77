"""The conformance tester."""
