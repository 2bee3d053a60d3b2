"""Figures that describe a pipeline and page nobody."""
