"""Stage 4: one roll, exact odds and fights."""
