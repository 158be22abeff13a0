"""The language server. It turns the protocol into calls of `api.editing`."""
