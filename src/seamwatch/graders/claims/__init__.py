"""Was the end of the work reported truthfully?"""
