"""The command line. It calls the API, and prints."""
