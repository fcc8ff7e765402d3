//! Strings on their way to the JVM.

use std::ffi::{CString, OsStr};

use jni::strings::JNIString;

use crate::{Error, ErrorCode, Result};

/// Platform bytes as a C string. `what` names them in the error.
pub(crate) fn platform_string(what: &str, bytes: &[u8]) -> Result<CString> {
    CString::new(bytes).map_err(|_| {
        let message = format!("the {what} `{}` contains a NUL", bytes.escape_ascii());
        Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message)
    })
}

/// The same for a path or other text, which on Windows has to be put into the ANSI code page.
pub(crate) fn platform_text(what: &str, text: &OsStr) -> Result<CString> {
    #[cfg(windows)]
    let bytes = &super::code_page::encode(text).ok_or_else(|| {
        let message =
            format!("the {what} `{}` has a character that the system's code page lacks", text.display());
        Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, message)
    })?;
    #[cfg(not(windows))]
    let bytes = text.as_encoded_bytes();
    platform_string(what, bytes)
}

/// A name in modified UTF-8. `what` names it in the error.
pub(crate) fn java_string(what: &str, name: &str) -> Result<JNIString> {
    platform_string(what, name.as_bytes())?;
    let name = JNIString::new(name);
    // No class file can hold a longer one. HotSpot would cut it short, and warn on the application's output.
    match name.to_bytes().len() {
        ..=65_535 => Ok(name),
        bytes => Err(Error::with_code(
            ErrorCode::ILLEGAL_ARGUMENT,
            format_args!("the {what} has {bytes} bytes; the limit is 65,535"),
        )),
    }
}

/// A length as the JVM takes it. `what` is the plural of the things that were counted.
pub(crate) fn length(what: &str, count: usize) -> Result<i32> {
    count.try_into().map_err(|_| {
        Error::with_code(ErrorCode::ILLEGAL_ARGUMENT, format_args!("{count} {what} are too many for the JVM"))
    })
}
