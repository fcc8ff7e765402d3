//! What a VM answers with, where C has a struct that points to more.
#![forbid(unsafe_code)]

use super::ExtensionParam;
use crate::{ErrorCode, Frame, sys};

/// What `GetThreadInfo` tells.
#[derive(Clone, Debug)]
pub struct ThreadDescription {
    pub(super) name: String,
    pub(super) info: sys::jvmtiThreadInfo,
}

impl ThreadDescription {
    /// A thread of normal priority that is no daemon, and has no group or context class loader.
    pub fn new(name: impl Into<String>) -> Self {
        let info = sys::jvmtiThreadInfo { priority: sys::JVMTI_THREAD_NORM_PRIORITY, ..Default::default() };
        Self { name: name.into(), info }
    }

    /// Sets the priority.
    #[must_use]
    pub fn priority(mut self, priority: sys::jint) -> Self {
        self.info.priority = priority;
        self
    }

    /// Says whether it is a daemon.
    #[must_use]
    pub fn daemon(mut self, is_daemon: bool) -> Self {
        self.info.is_daemon = is_daemon;
        self
    }

    /// Sets the group.
    #[must_use]
    pub fn group(mut self, group: sys::jthreadGroup) -> Self {
        self.info.thread_group = group;
        self
    }

    /// Sets the context class loader.
    #[must_use]
    pub fn context_class_loader(mut self, loader: sys::jobject) -> Self {
        self.info.context_class_loader = loader;
        self
    }
}

/// What `GetMethodName` and `IsMethodNative` tell.
#[derive(Clone, Debug)]
pub struct MethodDescription {
    pub(super) name: String,
    pub(super) descriptor: String,
    pub(super) generic_signature: Option<String>,
    pub(super) is_native: bool,
}

impl MethodDescription {
    /// A method that is neither generic nor native. A descriptor looks like `(I)V`.
    pub fn new(name: impl Into<String>, descriptor: impl Into<String>) -> Self {
        Self { name: name.into(), descriptor: descriptor.into(), generic_signature: None, is_native: false }
    }

    /// Sets the generic signature.
    #[must_use]
    pub fn generic_signature(mut self, signature: impl Into<String>) -> Self {
        self.generic_signature = Some(signature.into());
        self
    }

    /// Says whether it is native.
    #[must_use]
    pub fn native(mut self, is_native: bool) -> Self {
        self.is_native = is_native;
        self
    }
}

/// What `GetFieldName` tells.
#[derive(Clone, Debug)]
pub struct FieldDescription {
    pub(super) name: String,
    pub(super) descriptor: String,
    pub(super) generic_signature: Option<String>,
}

impl FieldDescription {
    /// A field that is not generic. A descriptor looks like `I`.
    pub fn new(name: impl Into<String>, descriptor: impl Into<String>) -> Self {
        Self { name: name.into(), descriptor: descriptor.into(), generic_signature: None }
    }

    /// Sets the generic signature.
    #[must_use]
    pub fn generic_signature(mut self, signature: impl Into<String>) -> Self {
        self.generic_signature = Some(signature.into());
        self
    }
}

/// What `GetThreadGroupInfo` tells.
#[derive(Clone, Debug, Default)]
pub struct GroupDescription {
    /// The name.
    pub name: String,
    /// The parent, or null.
    pub parent: sys::jthreadGroup,
    /// The highest priority that its threads may have.
    pub max_priority: sys::jint,
    /// Whether it is a daemon group.
    pub is_daemon: bool,
}

/// What `GetAllStackTraces` and `GetThreadListStackTraces` tell of one thread.
#[derive(Clone, Debug, Default)]
pub struct StackDescription {
    /// The thread.
    pub thread: sys::jthread,
    /// Its `JVMTI_THREAD_STATE_` bits.
    pub state: sys::jint,
    /// Its frames, innermost first, and no more than were asked for.
    pub frames: Vec<Frame>,
}

/// What `GetObjectMonitorUsage` tells.
#[derive(Clone, Debug, Default)]
pub struct MonitorDescription {
    /// The thread that holds the monitor, or null.
    pub owner: sys::jthread,
    /// How often that thread has entered it.
    pub entry_count: sys::jint,
    /// The threads that wait to enter it.
    pub waiters: Vec<sys::jthread>,
    /// The threads that wait to be notified.
    pub notify_waiters: Vec<sys::jthread>,
}

/// An entry of `GetLocalVariableTable`.
#[derive(Clone, Debug, Default)]
pub struct VariableDescription {
    /// The name.
    pub name: String,
    /// The type, as a descriptor such as `I`.
    pub descriptor: String,
    /// The generic signature, if it has one.
    pub generic_signature: Option<String>,
    /// Where it first has a value.
    pub start_location: sys::jlocation,
    /// For how many locations it has one.
    pub length: sys::jint,
    /// Its slot in the frame.
    pub slot: sys::jint,
}

/// What `GetExtensionFunctions` tells of a function.
#[derive(Clone, Copy, Debug)]
pub struct ExtensionFunction {
    /// The function, which agents call directly: the host checks nothing.
    pub function: sys::jvmtiExtensionFunction,
    /// A name such as `com.sun.hotspot.functions.IsClassUnloadingEnabled`.
    pub id: &'static str,
    /// What it does.
    pub description: &'static str,
    /// Its parameters after the environment.
    pub params: &'static [ExtensionParam],
    /// Its errors, besides those that any function can give.
    pub errors: &'static [ErrorCode],
}
