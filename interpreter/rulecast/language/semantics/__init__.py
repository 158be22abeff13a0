"""What each operation and each die means, once."""
