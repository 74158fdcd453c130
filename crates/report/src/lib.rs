//! Turns the events of a run into terminal output and report files.
