"""Did two sources disagree, with nobody taking notice?"""
