"""The phrase tree, and one formula as a phrase. `words` builds whole explanations from these."""
