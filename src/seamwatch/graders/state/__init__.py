"""Did what was settled stay as it was?"""
