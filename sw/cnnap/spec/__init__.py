"""Plain data that the golden model, the gateware and the driver must agree on."""
