"""Events and cache invalidations that a patch loses."""
