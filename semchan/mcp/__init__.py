"""The Model Context Protocol server: a dispatcher free of I/O, a service, and two transports."""
