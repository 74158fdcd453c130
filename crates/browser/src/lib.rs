//! Drives Chromium over DevTools.
