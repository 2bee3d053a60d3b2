"""Did the values that an agent was told reach the messages and calls that they normally reach?"""
