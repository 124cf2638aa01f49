//! The module's exports are those of `src/exports.rs`, for the feature that the build names.

extern crate marquetry_wasm;
