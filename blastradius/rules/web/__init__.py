"""Routes: their guards, writes, inputs and clients."""
