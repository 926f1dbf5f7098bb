"""Published environments in the shape of the protocol. Each runs in the interpreter that has its package."""
