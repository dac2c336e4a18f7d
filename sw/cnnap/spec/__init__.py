"""Plain data that the golden model, the gateware and the driver must agree on."""

import time

IMPORTED_AT = time.time()
"""Source that has changed since then may not be the source that is running."""
