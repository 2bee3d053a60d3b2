"""What is deployed, and the development code that makes and feeds it. None of it is in the wheel."""
