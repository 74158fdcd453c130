//! Parses, checks and interprets SMRL, and serves editors.
