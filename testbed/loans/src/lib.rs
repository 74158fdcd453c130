//! Three practice services with planted security flaws and repaired twins.
