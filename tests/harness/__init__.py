"""What the black-box tests stand on. docs/testing.md describes it."""
