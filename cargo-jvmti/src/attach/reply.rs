//! A JVM's answer to one request of HotSpot's attach protocol.

pub(super) const MAX_REPLY: u64 = 64 << 20;

#[derive(Debug)]
pub(crate) struct Reply {
    pub(super) is_ok: bool,
    pub(super) text: String,
}
