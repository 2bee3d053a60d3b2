"""Did the receiver get what it needed, unchanged?"""
