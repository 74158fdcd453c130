//! A practice API with planted flaws and a repaired twin.
