//! The derive through `sdk`, in a file that imports no attribute.

use sdk::Listener;

#[derive(Listener)]
pub struct Both(pub crate::imports::named::Service<crate::imports::prelude::started>, pub crate::imports::by_macro);
