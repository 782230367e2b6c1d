//! Address spaces, for targets that have no generic pointers.
