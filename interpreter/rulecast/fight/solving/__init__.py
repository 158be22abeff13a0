"""A fight's odds without sampling. Only this folder uses NumPy."""
