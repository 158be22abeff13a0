"""Names, types and ranges. It builds the model."""
