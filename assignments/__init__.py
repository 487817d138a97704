"""The course's assignments: `python -m assignments release` and `python -m assignments grade`."""
