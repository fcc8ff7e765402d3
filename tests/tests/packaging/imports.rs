//! Each way to import the macros, in a crate that has the framework only through `sdk`.

pub mod prelude {
    use sdk::prelude::*;

    #[jvmti_event]
    pub fn started(_: &VmInit) {}
}

pub mod named {
    use sdk::events::VmInit;
    use sdk::{Listener, jvmti_event, jvmti_listener};

    #[jvmti_event]
    pub fn started(_: &VmInit) {}

    #[derive(Listener)]
    pub struct Service<L>(pub L);

    #[jvmti_listener(with_fields)]
    impl<L: Listener> Service<L> {
        #[jvmti_event]
        fn started(&self, _: &VmInit) {}
    }
}

#[cfg_attr(all(), sdk::jvmti_event)]
pub fn conditional(_: &sdk::events::VmInit) {}

use sdk::jvmti_event as handler;

macro_rules! define {
    ($name:ident) => {
        #[handler(crate = sdk)]
        pub fn $name(_: &sdk::events::VmInit) {}
    };
}

define!(by_macro);
