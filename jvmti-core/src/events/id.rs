//! Event numbers, and what the spec says about each event.

use std::fmt;

use crate::{Capabilities, Phase, Version};

/// A `jvmtiEvent`. Numbers that have no constant here are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventId(u32);

/// The facts about one event.
#[derive(Debug)]
pub struct EventInfo {
    id: EventId,
    name: &'static str,
    capabilities: Capabilities,
    /// The part of `capabilities` without which enabling fails.
    pub(crate) required: Capabilities,
    since: Version,
    phases: &'static [Phase],
    per_thread: bool,
    has_jni: bool,
    restricted: bool,
    suppressed_on_reentry: bool,
    extension_id: Option<&'static str>,
    extension_signatures: &'static [&'static [crate::sys::jvmtiParamTypes]],
}

jvmti_macros::event_ids!();
jvmti_macros::synthetic_ids!();

impl EventId {
    /// The event with this number.
    pub const fn from_raw(number: u32) -> Self {
        Self(number)
    }

    /// The event's number.
    pub const fn as_raw(self) -> u32 {
        self.0
    }

    /// The facts about the event, if it is known.
    pub fn info(self) -> Option<&'static EventInfo> {
        EventInfo::ALL.iter().find(|info| info.id == self)
    }
}

impl fmt::Display for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info().or_else(|| SYNTHETIC_INFOS.iter().find(|info| info.id == *self)) {
            Some(info) => f.write_str(info.name),
            None => write!(f, "event {}", self.0),
        }
    }
}

impl fmt::Debug for EventId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl EventInfo {
    /// Every event, by number.
    pub const ALL: &'static [Self] = INFOS;

    /// The event's number.
    pub const fn id(&self) -> EventId {
        self.id
    }

    /// JVMTI's name, such as `VMInit`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// What an agent needs in order to get the event.
    pub const fn capabilities(&self) -> Capabilities {
        self.capabilities
    }

    /// The first version that has the event.
    pub const fn since(&self) -> Version {
        self.since
    }

    /// When the event is specified to arrive.
    pub const fn phases(&self) -> &'static [Phase] {
        self.phases
    }

    /// Whether the specification lets it be enabled for one thread. HotSpot refuses that for a few more.
    pub const fn is_per_thread(&self) -> bool {
        self.per_thread
    }

    /// Whether a handler may use JNI.
    pub const fn has_jni(&self) -> bool {
        self.has_jni
    }

    /// Whether a handler may call only the functions of `RestrictedJvmti`.
    pub const fn is_restricted(&self) -> bool {
        self.restricted
    }

    /// Whether only `reentrant` handlers get it when the agent's own JNI call causes it.
    pub const fn is_suppressed_on_reentry(&self) -> bool {
        self.suppressed_on_reentry
    }

    /// The vendor's id, for an extension event. Its number here is HotSpot's, and is looked up in the running JVM.
    pub const fn extension_id(&self) -> Option<&'static str> {
        self.extension_id
    }

    /// The parameter types that a JVM may report for an extension event, the current ones first.
    #[doc(hidden)]
    pub const fn extension_signatures(&self) -> &'static [&'static [crate::sys::jvmtiParamTypes]] {
        self.extension_signatures
    }

    /// The events that `jvmti-agent` raises itself, by number.
    #[doc(hidden)]
    pub const SYNTHETIC: &'static [Self] = SYNTHETIC_INFOS;

    const fn synthetic(
        id: EventId,
        name: &'static str,
        phases: &'static [Phase],
        has_jni: bool,
        suppressed_on_reentry: bool,
    ) -> Self {
        Self {
            id,
            name,
            capabilities: Capabilities::NONE,
            required: Capabilities::NONE,
            since: Version::new(1, 0),
            phases,
            per_thread: false,
            has_jni,
            restricted: false,
            suppressed_on_reentry,
            extension_id: None,
            extension_signatures: &[],
        }
    }

    /// Whether the JVM knows nothing of this event.
    #[doc(hidden)]
    pub const fn is_synthetic(&self) -> bool {
        self.id.0 < Self::ALL[0].id.0
    }

    /// `==`, for constant expressions.
    #[doc(hidden)]
    pub const fn is(&self, other: &Self) -> bool {
        self.id.0 == other.id.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_or_reserved_event_is_kept_and_shown() {
        for number in [0, 72, u32::MAX] {
            let event = EventId::from_raw(number);
            assert_eq!(event.as_raw(), number);
            assert!(event.info().is_none());
            assert_eq!(event.to_string(), format!("event {number}"));
        }
        assert_eq!(EventId::from_raw(50).to_string(), "VMInit");
    }
}
