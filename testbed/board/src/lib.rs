//! A single-page practice app with a scripted login.
