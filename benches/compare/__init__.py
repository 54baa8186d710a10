"""Times hbulk and the tools that a user would pick in its place, side by side in one run."""

from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
