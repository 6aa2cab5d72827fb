"""The parser of sdk/frames.def, and one module for each language that is generated from it."""
