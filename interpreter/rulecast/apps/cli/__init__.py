"""The command line. It calls the facade, and prints."""
