"""Many runs side by side: a grid of settings, or two versions of the rules."""
