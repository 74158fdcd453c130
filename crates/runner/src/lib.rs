//! Runs scenarios against the target.
