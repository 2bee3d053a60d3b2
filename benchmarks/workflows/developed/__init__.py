"""Scripts that the graders or the detectors were developed on."""
