//! The function table, generated from `functions.spec`.

use std::ffi::{c_char, c_uchar, c_void};

use super::*;

jvmti_macros::function_table!();
