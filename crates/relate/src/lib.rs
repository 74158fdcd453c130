//! Runs metamorphic relations over source inputs.
