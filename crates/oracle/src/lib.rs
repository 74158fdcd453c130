//! Checks answers, and confirms and shrinks suspects.
