//! All that a test has declared.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{ptr, thread};

use crate::host::EnvironmentId;
use crate::instrumentation::hooks::sites::ReachedBy;
use crate::{Frame, sys};

/// A reference, a method or a field. It is only ever looked up, and no two in the process are the same, so one that
/// is stale or another VM's is found to be. An object's own id serves as every local reference to it.
pub(super) type Id = usize;

pub(super) fn new_id() -> Id {
    static NEXT: AtomicUsize = AtomicUsize::new(8);
    NEXT.fetch_add(8, Relaxed)
}

pub(super) fn pointer<T>(id: Id) -> *mut T {
    ptr::without_provenance_mut(id)
}

#[derive(Default)]
pub(super) struct World {
    /// The class of each object. Threads and classes are objects too.
    pub(super) objects: BTreeMap<Id, Id>,
    /// The object of each global or weak reference.
    pub(super) globals: BTreeMap<Id, Id>,
    pub(super) threads: BTreeMap<Id, ThreadData>,
    pub(super) classes: BTreeMap<Id, ClassData>,
    pub(super) methods: BTreeMap<Id, Member>,
    pub(super) fields: BTreeMap<Id, Member>,
    pub(super) main: Id,
    /// The thread that the test's own stands for now.
    pub(super) current: Id,
    /// The agents' running threads, each of which is a thread of the system.
    pub(super) running: HashMap<thread::ThreadId, Id>,
    /// The name of each thread that an agent has started, and its handle until it is joined.
    pub(super) started: Vec<(String, Option<thread::JoinHandle<()>>)>,
    /// What the test has declared, and agents have made with `NewStringUTF`.
    pub(super) strings: BTreeMap<Id, String>,
    /// By method.
    pub(super) reached_by: HashMap<Id, Arc<ReachedBy>>,
    /// Each environment has its own tag for an object.
    pub(super) tags: HashMap<(EnvironmentId, Id), i64>,
    pub(super) has_unloaded: bool,
    by_signature: BTreeMap<String, Id>,
}

pub(super) struct ThreadData {
    pub(super) name: String,
    pub(super) stack: Vec<Frame>,
    pub(super) life: Life,
    /// The priority of a thread that an agent has started.
    pub(super) agent_priority: Option<sys::jint>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    Unstarted,
    Alive,
    Ended,
}

#[derive(Default)]
pub(super) struct ClassData {
    pub(super) signature: String,
    pub(super) source_file: Option<String>,
    pub(super) supertypes: Vec<Id>,
    pub(super) annotations: Vec<String>,
}

#[derive(Default)]
pub(super) struct Member {
    pub(super) class: Id,
    pub(super) name: String,
    pub(super) descriptor: String,
    pub(super) is_native: bool,
    pub(super) annotations: Vec<String>,
    pub(super) lines: Vec<sys::jvmtiLineNumberEntry>,
}

impl World {
    pub(super) fn new() -> Self {
        let mut world = Self::default();
        world.main = world.add_thread("main", Life::Alive);
        world.current = world.main;
        world
    }

    /// The object that a reference stands for.
    pub(super) fn resolve(&self, reference: sys::jobject) -> Option<Id> {
        let id = reference.addr();
        self.globals.get(&id).copied().or(self.objects.contains_key(&id).then_some(id))
    }

    /// A class, and then all that it is declared to extend or implement.
    pub(super) fn family(&self, class: Id) -> Vec<Id> {
        let (mut family, mut next) = (vec![class], 0);
        while let Some(class) = family.get(next).and_then(|id| self.classes.get(id)) {
            let new: Vec<_> = class.supertypes.iter().filter(|id| !family.contains(id)).collect();
            family.extend(new);
            next += 1;
        }
        family
    }

    pub(super) fn add_string(&mut self, text: String) -> Id {
        let class = self.class("Ljava/lang/String;");
        let id = self.add_object(class);
        self.strings.insert(id, text);
        id
    }

    pub(super) fn add_object(&mut self, class: Id) -> Id {
        let id = new_id();
        self.objects.insert(id, class);
        id
    }

    pub(super) fn add_thread(&mut self, name: &str, life: Life) -> Id {
        let class = self.class("Ljava/lang/Thread;");
        let id = self.add_object(class);
        self.threads
            .insert(id, ThreadData { name: name.to_owned(), stack: Vec::new(), life, agent_priority: None });
        id
    }

    /// Finds or adds a class.
    pub(super) fn class(&mut self, signature: &str) -> Id {
        if let Some(&id) = self.by_signature.get(signature) {
            return id;
        }
        let id = new_id();
        self.by_signature.insert(signature.to_owned(), id);
        self.classes.insert(id, ClassData { signature: signature.to_owned(), ..ClassData::default() });
        let class = self.class("Ljava/lang/Class;");
        self.objects.insert(id, class);
        id
    }
}
