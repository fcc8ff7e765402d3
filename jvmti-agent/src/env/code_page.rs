//! The ANSI code page, in which a JVM on Windows gives and takes options and paths.

use std::ffi::OsStr;
use std::os::windows::ffi::OsStrExt;
use std::ptr;

const CP_ACP: u32 = 0;

#[link(name = "kernel32")]
unsafe extern "system" {
    fn MultiByteToWideChar(
        page: u32,
        flags: u32,
        from: *const u8,
        length: i32,
        to: *mut u16,
        room: i32,
    ) -> i32;
    fn WideCharToMultiByte(
        page: u32,
        flags: u32,
        from: *const u16,
        length: i32,
        to: *mut u8,
        room: i32,
        stand_in: *const u8,
        has_stood_in: *mut i32,
    ) -> i32;
}

/// Gives none if the bytes are no text in the code page.
pub(crate) fn decode(bytes: &[u8]) -> Option<String> {
    const MB_ERR_INVALID_CHARS: u32 = 8;

    let (mut wide, length) = (vec![0; bytes.len()], bytes.len().try_into().ok()?);
    // SAFETY: both have that length.
    let count = unsafe {
        MultiByteToWideChar(CP_ACP, MB_ERR_INVALID_CHARS, bytes.as_ptr(), length, wide.as_mut_ptr(), length)
    };
    String::from_utf16(&wide[..count as usize]).ok().filter(|text| text.is_empty() == bytes.is_empty())
}

/// Gives none if the code page lacks a character.
pub(crate) fn encode(text: &OsStr) -> Option<Vec<u8>> {
    let wide = Vec::from_iter(text.encode_wide());
    let mut bytes = vec![0; 4 * wide.len()];
    let (length, room) = (wide.len().try_into().ok()?, bytes.len().try_into().ok()?);
    // SAFETY: they have those lengths.
    let count = unsafe {
        WideCharToMultiByte(
            CP_ACP,
            0,
            wide.as_ptr(),
            length,
            bytes.as_mut_ptr(),
            room,
            ptr::null(),
            ptr::null_mut(),
        )
    };
    bytes.truncate(count as usize);
    // Windows puts a similar character in place of a missing one, and the flag against that fails if the page is UTF-8.
    (*text == *decode(&bytes)?).then_some(bytes)
}
