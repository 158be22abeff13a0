"""Stage 5: results as text, JSON and pages."""
