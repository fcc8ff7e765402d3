//! New bytes for classes of each kind.

use std::collections::HashMap;
use std::sync::Mutex;

use jvmti_agent::jni::strings::JNIString;
use jvmti_agent::prelude::*;

use crate::{Way, show};

/// Each class, and the string in it that is made upper case.
const AT_LOAD: [(&str, &str); 2] =
    [("Trusting$Loaded", "loaded.empty"), ("java/util/OptionalLong", "OptionalLong.empty")];
const LATER: [(&str, &str); 2] =
    [("Trusting$Redefined", "redefined.empty"), ("java/util/OptionalInt", "OptionalInt.empty")];

pub(crate) struct Bytes {
    way: Way,
    files: Mutex<HashMap<String, Vec<u8>>>,
}

impl Bytes {
    pub(crate) fn new(jvmti: &Jvmti, way: Way) -> Result<Self> {
        jvmti.add_capabilities(Capabilities::REDEFINE_CLASSES)?;
        Ok(Self { way, files: Mutex::default() })
    }
}

#[jvmti_listener]
impl Bytes {
    #[jvmti_event]
    fn loading(&self, event: &ClassFileLoadHook) -> Result<()> {
        let (name, old) = (event.name().map(|name| name.to_string()).unwrap_or_default(), event.class_data());
        event.set_class_data(old)?;
        if let Some((_, word)) = AT_LOAD.iter().find(|(class, _)| *class == name) {
            show(&name, self.way.set_class_data(event, replace(old, word, &word.to_uppercase())?));
        } else if LATER.iter().any(|(class, _)| *class == name) {
            self.files.lock().unwrap().insert(name, old.to_vec());
        } else if name == "Trusting$Heir" {
            for magic in ["sun/reflect/MagicAccessorImpl", "Lsun/reflect/MagicAccessorImpl;"] {
                show("heir", event.set_class_data(replace(old, "Trusting$Base", magic)?));
            }
        } else if name.ends_with("/GeneratedMethodAccessor1") {
            show("accessor", event.set_class_data(replace(old, "word", "ward")?));
        } else if let ("", Ok(renamed)) = (&*name, replace(old, "Trusting$Nameless", "Renamed")) {
            show("nameless", event.set_class_data(renamed));
        }
        Ok(())
    }

    #[jvmti_event]
    fn init(&self, event: &VmInit) -> Result<()> {
        event.with_jni(|env| {
            for (name, word) in LATER {
                let class = env.find_class(JNIString::new(name))?;
                let bytes = replace(&self.files.lock().unwrap()[name], word, &word.to_uppercase())?;
                show(name, self.way.redefine(event.jvmti(), &class, &bytes));
            }
            Ok(())
        })
    }
}

/// Swaps one text of the constant pool.
fn replace(class: &[u8], old: &str, new: &str) -> Result<Vec<u8>> {
    let [old, new] = [old, new].map(|text| [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat());
    let start =
        class.windows(old.len()).position(|window| window == old).ok_or(Error::msg("no such text"))?;
    Ok([&class[..start], &new, &class[start + old.len()..]].concat())
}
