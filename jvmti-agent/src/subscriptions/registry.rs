//! Finds an environment from its raw pointer, for callbacks that know no agent.

use crate::env::growing::GrowingList;
use crate::{Jvmti, sys};

/// How a callback finds its environment. Being generic over this keeps unused callbacks from being compiled.
pub(crate) trait Find {
    fn find(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti>;
}

/// Every environment that has had a subscription. Outside of tests, a library has one.
pub(crate) struct Registry;

static ENVIRONMENTS: GrowingList<Jvmti> = GrowingList::new();

impl Find for Registry {
    #[inline(always)]
    fn find(env: *mut sys::jvmtiEnv) -> Option<&'static Jvmti> {
        ENVIRONMENTS.iter().find(|jvmti| jvmti.as_raw() == env)
    }
}

/// An entry's clone keeps the JVM from freeing the environment, so its address is never another's.
pub(super) fn register(jvmti: &Jvmti) {
    ENVIRONMENTS.push_unless(jvmti.clone(), |other| other.as_raw() == jvmti.as_raw());
}
