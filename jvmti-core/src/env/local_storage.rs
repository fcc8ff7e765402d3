//! Environment-local storage: one value of each type.

use std::any::{Any, type_name};
use std::ptr;
use std::sync::OnceLock;

use super::Jvmti;
use crate::{Error, Result};

/// A list that only grows, so reading it takes no lock. JVMTI's pointer is null or the environment's own list.
#[derive(Default)]
pub(super) struct Storage(OnceLock<Box<Entry>>);

struct Entry {
    value: Box<dyn Any + Send + Sync>,
    rest: Storage,
}

impl Jvmti {
    /// Keeps `value` for as long as the environment lasts. It is an error if one of its type is there already.
    pub fn set_local_storage<T: Any + Send + Sync>(&self, value: T) -> Result<()> {
        let mut list = &self.0.storage;
        // SAFETY: the JVM only keeps the pointer.
        unsafe { call!(self, SetEnvironmentLocalStorage, ptr::from_ref(list).cast()) }?;
        let mut entry = Box::new(Entry { value: Box::new(value), rest: Storage::default() });
        while let Err(refused) = list.0.set(entry) {
            let taken = list.0.wait();
            if taken.value.is::<T>() {
                let name = type_name::<T>();
                return Err(Error::msg(format_args!("the environment already stores a `{name}`")));
            }
            (entry, list) = (refused, &taken.rest);
        }
        Ok(())
    }

    /// The stored value of type `T`. It is an error if there is none.
    pub fn local_storage<T: Any + Send + Sync>(&self) -> Result<&T> {
        // SAFETY: the pointer is null or to this environment's list, which lasts as long as `self`.
        let list = unsafe { get!(self, GetEnvironmentLocalStorage)?.cast::<Storage>().as_ref() };
        std::iter::successors(list.and_then(|list| list.0.get()), |entry| entry.rest.0.get())
            .find_map(|entry| entry.value.downcast_ref())
            .ok_or_else(|| Error::msg(format_args!("the environment stores no `{}`", type_name::<T>())))
    }
}
