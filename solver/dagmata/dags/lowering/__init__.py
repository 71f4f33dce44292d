"""From planar sides, repeats and label classes to plain rules."""
