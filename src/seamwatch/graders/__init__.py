"""The built-in graders, one to a file. They use `grading` as an installed grader would."""
