"""The language: the frozen model, the checker that builds it, and what each operation means."""
