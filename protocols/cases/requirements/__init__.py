"""The numbered requirements. The specification prints them, and cases cite them.

A number is never reused. A new **must** at the core level would fail agents that conform today, so it takes
a new version of its protocol.
"""

from sutler.protocols.cases.requirements.core import CORE
from sutler.protocols.cases.requirements.features import FEATURES

REQUIREMENTS = CORE | FEATURES
