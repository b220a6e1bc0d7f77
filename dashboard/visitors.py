"""Keeps the machine's other users from reading, through loopback, journals closed to them on disk."""

import os
from ipaddress import ip_address
from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def is_another_user(visitor: tuple[str, int], port: int) -> bool:
    """Whether a loopback connection to `port` may be neither ours nor root's. Only Linux tells."""
    tables = [table for table in _TABLES if table.exists()]
    if not tables or not ip_address(visitor[0]).is_loopback:
        return False
    ends = (f":{visitor[1]:04X}", f":{port:04X}")
    rows = (line.split() for table in tables for line in table.read_text().splitlines() if ends[0] in line)
    users = {int(row[7]) for row in rows if (row[1][-5:], row[2][-5:]) == ends}
    return not users or not users <= {0, os.getuid()}
