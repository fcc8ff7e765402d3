//! System properties and class search paths, both in the platform's encoding. JVMTI specifies modified UTF-8,
//! but HotSpot passes the bytes on as they are.

use std::ffi::{CStr, c_char};
use std::path::Path;

use super::Jvmti;
use super::arguments::platform_string;
use super::memory::{Array, get_array};
use crate::error::none_on;
use crate::{ErrorCode, Result};

impl Jvmti {
    /// The names of the JVM's own system properties: those that it sets, and those of the command line.
    pub fn system_properties(&self) -> Result<Vec<Vec<u8>>> {
        // SAFETY: the result is an array of strings, and each is ours to free too.
        unsafe {
            Ok(get_array!(self, GetSystemProperties)?.iter().map(|&name| self.take_bytes(name)).collect())
        }
    }

    /// One of the JVM's own system properties, in the platform's encoding. `System.setProperty` does not change it.
    pub fn system_property(&self, name: impl AsRef<[u8]>) -> Result<Option<Vec<u8>>> {
        let name = platform_string("property name", name.as_ref())?;
        // SAFETY: the JVM only reads the name, and the result is ours to free.
        let value =
            unsafe { get!(self, GetSystemProperty, name.as_ptr()).map(|value| self.take_bytes(value)) };
        none_on(ErrorCode::NOT_AVAILABLE, value)
    }

    /// Changes a system property, in `Agent::load` at start-up. HotSpot refuses one that does not exist yet.
    pub fn set_system_property(&self, name: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Result<()> {
        let name = platform_string("property name", name.as_ref())?;
        let value = platform_string("property value", value.as_ref())?;
        // SAFETY: the JVM copies both strings.
        unsafe { call!(self, SetSystemProperty, name.as_ptr(), value.as_ptr()) }
            .map_err(|error| error.context(format_args!("cannot set `{}`", name.to_string_lossy())))
    }

    /// Makes the bootstrap loader search a jar, or at start-up a folder, after all other places.
    pub fn add_to_bootstrap_class_loader_search(&self, path: impl AsRef<Path>) -> Result<()> {
        // SAFETY: the JVM copies the string.
        add_path(path.as_ref(), |path| unsafe { call_java!(self, AddToBootstrapClassLoaderSearch, path) })
    }

    /// Makes the system class loader search a jar, or at start-up a folder, after all other places.
    pub fn add_to_system_class_loader_search(&self, path: impl AsRef<Path>) -> Result<()> {
        // SAFETY: the JVM copies the string.
        add_path(path.as_ref(), |path| unsafe { call_java!(self, AddToSystemClassLoaderSearch, path) })
    }

    /// # Safety
    /// `text` is a C string in this environment's memory that nothing else frees.
    unsafe fn take_bytes(&self, text: *mut c_char) -> Vec<u8> {
        // SAFETY: the caller vouches for it, and it is copied before it is freed.
        unsafe {
            let _owner = Array::new(self, text, 0);
            CStr::from_ptr(text).to_bytes().to_vec()
        }
    }
}

fn add_path(path: &Path, add: impl FnOnce(*const c_char) -> Result<()>) -> Result<()> {
    let text = platform_string("path", path.as_os_str().as_encoded_bytes())?;
    add(text.as_ptr()).map_err(|error| error.context(format_args!("cannot search `{}`", path.display())))
}
