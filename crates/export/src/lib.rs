//! Writes findings and scenarios as tests and commands.
