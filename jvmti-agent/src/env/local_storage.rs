//! Environment-local storage: one value of each type.

use std::any::{Any, type_name};
use std::ptr;

use jvmti_core::__private::panics::catch_drop;

use super::Jvmti;
use super::growing::GrowingList;
use crate::{Error, Result};

/// JVMTI's pointer is null or the environment's own list.
pub(crate) type Storage = GrowingList<Box<dyn Any + Send + Sync>>;

/// After a failed load, the values go with the environment's last clone, which may be under a call from the JVM.
/// Each catches its own panic, since a second one in the same drop would abort.
struct Contained<T>(Option<T>);

impl<T> Drop for Contained<T> {
    fn drop(&mut self) {
        catch_drop("a stored value's destructor", || drop(self.0.take()));
    }
}

impl Jvmti {
    /// Keeps `value` for as long as the environment lasts. It is an error if one of its type is there already.
    pub fn set_local_storage<T: Any + Send + Sync>(&self, value: T) -> Result<()> {
        let list = &self.0.storage;
        // SAFETY: the JVM only keeps the pointer.
        unsafe { call!(self, SetEnvironmentLocalStorage, ptr::from_ref(list).cast()) }?;
        if !list.push_unless(Box::new(Contained(Some(value))), |taken| taken.is::<Contained<T>>()) {
            return Err(Error::msg(format_args!("the environment already stores a `{}`", type_name::<T>())));
        }
        Ok(())
    }

    /// The stored value of type `T`. It is an error if there is none.
    pub fn local_storage<T: Any + Send + Sync>(&self) -> Result<&T> {
        // SAFETY: the pointer is null or to this environment's list, which lasts as long as `self`.
        let list = unsafe { get!(self, GetEnvironmentLocalStorage)?.cast::<Storage>().as_ref() };
        list.and_then(|list| list.iter().find_map(|value| value.downcast_ref::<Contained<T>>()?.0.as_ref()))
            .ok_or_else(|| Error::msg(format_args!("the environment stores no `{}`", type_name::<T>())))
    }
}
