"""What the commands put together: options, trace files, a client of the server, and the server itself."""
