"""Did the work get anywhere, and did it end?"""
