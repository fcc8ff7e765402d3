//! This library's agent, for code that no event calls, such as a native method.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::listener::tree::{Part, Tree};
use crate::{Error, Jvmti, Listener, Result};

struct Running {
    jvmti: &'static Jvmti,
    parts: Vec<Part<'static>>,
}

/// Null, or leaked. It is replaced when an attach follows one that failed.
static RUNNING: AtomicPtr<Running> = AtomicPtr::new(ptr::null_mut());

pub(crate) fn set(jvmti: &'static Jvmti, agent: &'static (impl Listener + Sync)) {
    let parts = Tree::of(agent).parts;
    RUNNING.store(Box::into_raw(Box::new(Running { jvmti, parts })), Ordering::Release);
}

pub(crate) fn clear() {
    RUNNING.store(ptr::null_mut(), Ordering::Release);
}

fn get() -> Result<&'static Running> {
    // SAFETY: the pointer is null, or to a value that is never changed or freed.
    // Of its parts, `listener` reads only the type, and hands out only one that is `Sync`.
    unsafe { RUNNING.load(Ordering::Acquire).as_ref() }.ok_or_else(|| Error::msg("the agent is not loaded"))
}

/// The agent's environment. It is an error until `Agent::load` has returned.
pub fn jvmti() -> Result<Jvmti> {
    // A clone, so that a load that fails can tell whether another thread may be using the environment.
    Ok(get()?.jvmti.clone())
}

/// The agent's state: the first listener of type `L` that is exported, or is a field of a derived one.
pub fn listener<L: Listener + Sync>() -> Result<&'static L> {
    let found = get()?.parts.iter().find_map(|part| part.value?.downcast_ref());
    found.ok_or_else(|| {
        Error::msg(format_args!("the agent has no listener of type `{}`", std::any::type_name::<L>()))
    })
}
