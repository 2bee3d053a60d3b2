"""Did the work end, and was its end reported truthfully?"""
