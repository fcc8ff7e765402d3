//! Finds an environment from its raw pointer, for callbacks that know no agent.

use crate::env::growing::GrowingList;
use crate::{Jvmti, sys};

/// How a callback finds its environment. Being generic over this keeps unused callbacks from being compiled.
pub(crate) trait Find {
    fn find(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti>;
}

/// Every environment that has had a subscription or relays. Outside of tests, a library has one.
pub(crate) struct Registry;

/// By the address of the raw environment.
static ENVIRONMENTS: GrowingList<(usize, Jvmti)> = GrowingList::new();

impl Find for Registry {
    #[inline(always)]
    fn find(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti> {
        ENVIRONMENTS.iter().find(|(address, _)| *address == env.addr()).map(|(_, jvmti)| jvmti)
    }
}

/// An entry's clone keeps the JVM from freeing the environment, so its address is never another's.
pub(crate) fn register(jvmti: &Jvmti) {
    let address = jvmti.as_raw().addr();
    ENVIRONMENTS.push_unless((address, jvmti.clone()), |(other, _)| *other == address);
}
