//! Properties and search paths at start-up.

use std::sync::Mutex;
use std::thread::{self, JoinHandle};

use jvmti_agent::prelude::*;

use crate::{Way, show};

const THREADS: usize = 4;
const ROUNDS: usize = 500;

/// Holds a thread that goes on setting a property after the load.
pub(crate) struct Settings(Mutex<Option<JoinHandle<Error>>>);

impl Settings {
    pub(crate) fn new(jvmti: &Jvmti, way: Way) -> Result<Self> {
        let value = |name| jvmti.system_property(name)?.ok_or(Error::msg("no such property"));
        for name in ["java.home", "sun.boot.library.path", "java.class.path", "java.library.path"] {
            jvmti.set_system_property(name, value(name)?)?;
            show(name, way.set_property(jvmti, name, &[&value(name)?[..], b"/."].concat()));
        }
        show("bootstrap", way.search_bootstrap(jvmti, std::str::from_utf8(&value("helpers")?)?));
        show("system", way.search_system(jvmti, "nowhere"));

        let write = || jvmti.set_system_property("mine", "x".repeat(4096));
        let append = || way.search_system(jvmti, "again").is_ok();
        thread::scope(|scope| {
            for _ in 0..THREADS {
                scope.spawn(|| {
                    for _ in 0..ROUNDS {
                        write().unwrap();
                        assert_eq!(value("mine").unwrap(), [b'x'; 4096]);
                        if !append() {
                            break;
                        }
                    }
                });
            }
        });
        println!("appended={}", String::from_utf8(value("java.class.path")?)?.matches("again").count());

        jvmti.set_system_property("mine", "after")?;
        let jvmti = jvmti.clone();
        let straggle = move || loop {
            if let Err(error) = jvmti.set_system_property("mine", "after") {
                std::fs::write("refused", "").unwrap();
                return error;
            }
            thread::yield_now();
        };
        Ok(Self(Mutex::new(Some(thread::spawn(straggle)))))
    }
}

#[jvmti_listener]
impl Settings {
    #[jvmti_event]
    fn init(&self, event: &VmInit) -> Result<()> {
        let straggler = self.0.lock().unwrap().take().expect("one VmInit");
        show("straggler", Err(straggler.join().unwrap()));
        event.with_jni(|env| {
            let class = env.find_class(jni_str!("Trusting$Base"))?;
            println!("in bootstrap: {}", event.jvmti().class_loader(env, &class)?.is_none());
            Ok(())
        })
    }
}
