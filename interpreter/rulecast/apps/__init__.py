"""The front ends. They read what is typed, call the API, and print."""
