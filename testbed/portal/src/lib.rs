//! A server-rendered practice app with roles, planted flaws and a repaired twin.
