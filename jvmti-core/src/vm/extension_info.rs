//! How a VM describes a vendor's event.

use crate::{EventId, sys};

/// What `GetExtensionEvents` tells of an event.
#[derive(Clone, Copy, Debug)]
pub struct ExtensionEvent {
    /// Its number, which is also its `extension_event_index`.
    pub event: EventId,
    /// A name such as `com.sun.hotspot.events.ClassUnload`.
    pub id: &'static str,
    /// What happened.
    pub description: &'static str,
    /// The callback's parameters after the environment.
    pub params: &'static [ExtensionParam],
}

/// A parameter of an extension event or function.
#[derive(Clone, Copy, Debug)]
pub struct ExtensionParam {
    /// Its name.
    pub name: &'static str,
    /// How it is passed.
    pub kind: sys::jvmtiParamKind,
    /// Its type, without pointers.
    pub base_type: sys::jvmtiParamTypes,
    /// Whether it may be null.
    pub is_nullable: bool,
}
