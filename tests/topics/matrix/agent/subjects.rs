//! What the functions are called on. A subject is at hand without a call into the JVM, so in any event.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Mutex, OnceLock};

use jvmti_agent::jni::objects::JThrowable;
use jvmti_agent::prelude::*;
use jvmti_agent::{FieldId, GlobalRef};

use crate::cell::Cell;

pub(crate) const NOTHING: &[&str] = &["nothing"];

#[rustfmt::skip]
pub(crate) const THREADS: &[&str] = &[
    "current-thread", "event-thread", "new-thread", "unfinished-thread", "short-lived-thread", "exiting-thread",
    "ended-thread", "collected-thread", "waiting-thread", "contending-thread", "system-thread",
    "interpreted-victim", "compiled-victim", "stepped-victim", "virtual-victim", "new-virtual",
    "unfinished-virtual", "short-lived-virtual", "parked-virtual", "ended-virtual", "carrier-virtual",
];

/// For the functions that change what a thread does.
#[rustfmt::skip]
pub(crate) const VICTIMS: &[&str] = &[
    "current-thread", "current-thread", "event-thread", "event-thread", "interpreted-victim", "compiled-victim",
    "stepped-victim", "virtual-victim", "short-lived-thread", "unfinished-thread", "system-thread",
];

#[rustfmt::skip]
pub(crate) const CLASSES: &[&str] = &[
    "null-class", "event-class", "victim-class", "boot-class", "interface", "primitive-class", "array-class",
    "lambda-class", "lambda-form", "unlinked-class", "erroneous-class", "unloading-class", "unloaded-class",
    "fetched-class",
];

/// A method or a field is one of these classes', by an id that was taken when the class was offered.
#[rustfmt::skip]
pub(crate) const MEMBERS: &[&str] = &[
    "event-member", "victim-class", "boot-class", "interface", "lambda-class", "lambda-form", "erroneous-class",
    "unloading-class", "unloaded-class", "running-method",
];

#[rustfmt::skip]
pub(crate) const OBJECTS: &[&str] = &[
    "null-object", "event-object", "array", "mirror", "contended-lock", "loader", "unfinished-loader", "group",
    "unfinished-group", "module", "unfinished-module", "unfinished-string", "collected-object", "fetched-object",
];

pub(crate) type Held<'a, T> = Arc<dyn Deref<Target = T> + Send + Sync + 'a>;

/// The lock is never held across a call into the JVM.
pub(crate) struct Pool<T>(Mutex<BTreeMap<String, T>>);

impl<T: Clone> Pool<T> {
    const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub(crate) fn put(&self, name: &str, subject: T) {
        self.0.lock().unwrap().insert(name.to_owned(), subject);
    }

    pub(crate) fn get(&self, name: &str) -> Option<T> {
        self.0.lock().unwrap().get(name).cloned()
    }
}

pub(crate) static THREAD_POOL: Pool<Held<'static, JThread<'static>>> = Pool::new();
pub(crate) static CLASS_POOL: Pool<Held<'static, JClass<'static>>> = Pool::new();
pub(crate) static OBJECT_POOL: Pool<Held<'static, JObject<'static>>> = Pool::new();
pub(crate) static METHOD_POOL: Pool<Arc<[MethodId]>> = Pool::new();
pub(crate) static FIELD_POOL: Pool<Arc<[FieldId]>> = Pool::new();
pub(crate) static STOP: OnceLock<GlobalRef<JThrowable<'static>>> = OnceLock::new();
pub(crate) static VICTIM_FILE: OnceLock<Vec<u8>> = OnceLock::new();

pub(crate) fn note_ending(jvmti: &Jvmti, thread: &JThread<'_>) {
    if let Ok(thread) = jvmti.global_ref(thread) {
        THREAD_POOL.put("exiting-thread", Arc::new(thread));
    }
}

pub(crate) fn note_class_file(event: &ClassFileLoadHook) {
    if event.name().is_some_and(|name| name.to_str() == "Victim") {
        VICTIM_FILE.get_or_init(|| event.class_data().to_vec());
    }
}

/// Each lends the subject of that name, if there is one now.
impl Cell<'_> {
    pub(crate) fn with_thread<R>(&self, name: &str, f: impl FnOnce(&JThread<'_>) -> Option<R>) -> Option<R> {
        match name {
            "current-thread" => f(&JThread::null()),
            "event-thread" => f(self.occasion.thread?),
            _ => f(&**THREAD_POOL.get(name)?),
        }
    }

    pub(crate) fn with_class<R>(&self, name: &str, f: impl FnOnce(&JClass<'_>) -> Option<R>) -> Option<R> {
        match name {
            "null-class" => f(&JClass::null()),
            "event-class" => f(self.occasion.class?),
            _ => f(&**CLASS_POOL.get(name)?),
        }
    }

    pub(crate) fn with_object<R>(&self, name: &str, f: impl FnOnce(&JObject<'_>) -> Option<R>) -> Option<R> {
        match name {
            "null-object" => f(&JObject::null()),
            "event-object" => f(self.occasion.object?),
            _ => f(&**OBJECT_POOL.get(name)?),
        }
    }

    pub(crate) fn with_method<R>(&self, name: &str, f: impl FnOnce(MethodId) -> Option<R>) -> Option<R> {
        match name {
            "event-member" => f(self.occasion.method?),
            _ => f(*self.dice.pick(&METHOD_POOL.get(name)?)?),
        }
    }

    /// One time in three, the field comes with a class that is not its own.
    pub(crate) fn with_field<R>(
        &self,
        name: &str,
        f: impl FnOnce((&JClass<'_>, FieldId)) -> Option<R>,
    ) -> Option<R> {
        let (own, field) = match name {
            "event-member" => ("event-class", self.occasion.field?),
            _ => (name, *self.dice.pick(&FIELD_POOL.get(name)?)?),
        };
        self.with_class(self.dice.among([own, own, self.dice.pick(CLASSES)?]), |class| f((class, field)))
    }

    pub(crate) fn with_nothing<R>(&self, _: &str, f: impl FnOnce(()) -> Option<R>) -> Option<R> {
        f(())
    }
}
