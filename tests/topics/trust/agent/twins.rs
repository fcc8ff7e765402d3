//! Each function that has an unsafe twin, called either way. The other modules pass only what is harmless.

use jvmti_agent::NativeMethod;
use jvmti_agent::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Safe,
    Unchecked,
}

impl Way {
    pub(crate) fn set_class_data(self, event: &ClassFileLoadHook, bytes: Vec<u8>) -> Result<()> {
        match self {
            Self::Safe => event.set_class_data(bytes),
            // SAFETY: only the text of a string differs.
            Self::Unchecked => unsafe { event.set_class_data_unchecked(bytes) },
        }
    }

    pub(crate) fn redefine(self, jvmti: &Jvmti, class: &JClass<'_>, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Safe => jvmti.redefine_classes(&[(class, bytes)]),
            // SAFETY: only the text of a string differs.
            Self::Unchecked => unsafe { jvmti.redefine_classes_unchecked(&[(class, bytes)]) },
        }
    }

    pub(crate) fn register(self, jvmti: &Jvmti, class: &JClass<'_>, method: NativeMethod) -> Result<()> {
        match self {
            Self::Safe => jvmti.register_natives(class, &[method]),
            // SAFETY: the method only reports a number.
            Self::Unchecked => unsafe { jvmti.register_natives_unchecked(class, &[method]) },
        }
    }

    pub(crate) fn bind(self, event: &NativeMethodBind, method: &NativeMethod) -> Result<()> {
        match self {
            Self::Safe => event.set_implementation(method),
            // SAFETY: the method only reports a number.
            Self::Unchecked => unsafe { event.set_implementation_unchecked(method) },
        }
    }

    pub(crate) fn search_bootstrap(self, jvmti: &Jvmti, folder: &str) -> Result<()> {
        match self {
            Self::Safe => jvmti.add_to_bootstrap_class_loader_search(folder),
            // SAFETY: javac wrote the classes there.
            Self::Unchecked => unsafe { jvmti.add_to_bootstrap_class_loader_search_unchecked(folder) },
        }
    }

    pub(crate) fn search_system(self, jvmti: &Jvmti, folder: &str) -> Result<()> {
        match self {
            Self::Safe => jvmti.add_to_system_class_loader_search(folder),
            // SAFETY: there is no class there.
            Self::Unchecked => unsafe { jvmti.add_to_system_class_loader_search_unchecked(folder) },
        }
    }

    pub(crate) fn set_property(self, jvmti: &Jvmti, name: &str, value: &[u8]) -> Result<()> {
        match self {
            Self::Safe => jvmti.set_system_property(name, value),
            // SAFETY: the value names the same place as before.
            Self::Unchecked => unsafe { jvmti.set_system_property_unchecked(name, value) },
        }
    }
}
